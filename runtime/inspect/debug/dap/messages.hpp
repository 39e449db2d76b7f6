#pragma once

// The kinds of message that an adapter sends. `tilevm dap` numbers them on their way out.

#include <nlohmann/json.hpp>

namespace tilevm::debug {

using Json = nlohmann::json;

inline Json response_to(const Json& request, Json body = Json::object()) {
  return {{"type", "response"},
          {"request_seq", request.at("seq")},
          {"command", request.at("command")},
          {"success", true},
          {"body", std::move(body)}};
}

inline Json refusal_of(const Json& request, const std::string& reason) {
  Json response = response_to(request);
  response["success"] = false;
  response["message"] = reason;
  return response;
}

inline Json event(const char* name, Json body = Json::object()) {
  return {{"type", "event"}, {"event", name}, {"body", std::move(body)}};
}

inline Json output_event(const char* category, const std::string& text) {
  return event("output", {{"category", category}, {"output", text}});
}

// Bytes that are not UTF-8, which a guest may well print, become U+FFFD.
inline std::string serialised(const Json& message) {
  return message.dump(-1, ' ', false, Json::error_handler_t::replace);
}

// Whether the request replaces a set of breakpoints.
inline bool sets_breakpoints(std::string_view command) {
  return command == "setBreakpoints" || command == "setFunctionBreakpoints" ||
         command == "setInstructionBreakpoints" || command == "setDataBreakpoints";
}

}  // namespace tilevm::debug
