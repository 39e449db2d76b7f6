// `tilevm dap`. The debugger itself runs within the program that is debugged, and only during its launches.
// So this process holds the editor's connection: it starts the program, passes on its output, and relays
// requests to the debugger whenever that is connected. It keeps the breakpoints, and repeats them for each
// launch.

#include <poll.h>
#include <unistd.h>

#include <deque>

#include "tilevm/runtime/inspect/debug/dap/message_stream.hpp"
#include "tilevm/runtime/inspect/debug/dap/messages.hpp"
#include "tilevm/support/platform/installation.hpp"
#include "tilevm/support/platform/local_socket.hpp"
#include "tilevm/support/platform/temporary_folder.hpp"
#include "tilevm/support/text.hpp"
#include "tilevm/tools/tilevm/commands.hpp"
#include "tilevm/tools/tilevm/debugged_process.hpp"

namespace tilevm::command {
namespace {

using debug::Json;

// The `seq` of a request that is repeated for the debugger. The editor's own are never negative.
constexpr int repeated = -1;
constexpr int milliseconds_between_looks_at_process = 50;

Json capabilities() {
  Json body;
  for (const char* name :
       {"CompletionsRequest", "ConditionalBreakpoints", "ConfigurationDoneRequest", "DataBreakpoints",
        "DisassembleRequest", "EvaluateForHovers", "FunctionBreakpoints", "InstructionBreakpoints",
        "ReadMemoryRequest", "SetExpression", "SetVariable", "StepBack", "SteppingGranularity",
        "TerminateRequest", "ValueFormattingOptions", "WriteMemoryRequest"})
    body[std::string("supports") + name] = true;
  return body;
}

DebuggedProcess::Command command_in(const Json& launch) {
  if (launch.contains("program") == launch.contains("command"))
    fail({}, "a launch needs either a 'program', which is an input of `tilevm run`, or a host's 'command'");
  DebuggedProcess::Command command{.folder = launch.value("cwd", "")};
  if (launch.contains("program"))
    command.words = {installation_prefix() + "/bin/tilevm", "run", launch["program"]};
  else
    command.words = {launch["command"].get<std::string>()};
  for (const std::string& word : launch.value("args", std::vector<std::string>()))
    command.words.push_back(word);
  const Json environment = launch.value("env", Json::object());
  for (const auto& [name, value] : environment.items())
    command.environment[name] = value.is_null() ? std::nullopt : std::optional(value.get<std::string>());
  return command;
}

// Whether a request should wait for the next launch, if none is under way.
bool can_wait(const std::string& command) {
  return debug::sets_breakpoints(command) || command == "configurationDone" || command == "pause";
}

class Adapter {
 public:
  void serve() {
    while (!is_over_ && !editor_.has_ended()) {
      wait_for_news();
      while (const std::optional<std::string> text = is_over_ ? std::nullopt : editor_.receive(false))
        take_request(*text);
      if (!process_) continue;
      // Whatever the process has written is in the pipes by the time that it has ended.
      const std::optional<int> status = process_->exit_status();
      pass_on_output();
      listen_to_debugger();
      if (status) report_exit(*status);
    }
  }

 private:
  struct Debugger {
    LocalSocket socket;
    debug::MessageStream stream{socket.descriptor(), socket.descriptor()};
  };

  void send(Json message) {
    message["seq"] = ++messages_sent_;
    editor_.send(debug::serialised(message));
  }

  void wait_for_news() const {
    std::vector<pollfd> sources{{editor_.input(), POLLIN}};
    if (process_)
      for (const int descriptor : {process_->out.descriptor(), process_->err.descriptor(),
                                   (debugger_ ? debugger_->socket : listener_).descriptor()})
        sources.push_back({descriptor, POLLIN});
    poll(sources.data(), sources.size(), process_ ? milliseconds_between_looks_at_process : -1);
  }

  // The editor's side.

  void take_request(const std::string& text) {
    Json request = Json::parse(text, nullptr, false);
    if (!request.is_object() || !request["seq"].is_number_unsigned() || !request["command"].is_string())
      fail({}, "expected a request of the Debug Adapter Protocol, with a 'seq' and a 'command'");
    if (request["arguments"].is_null()) request["arguments"] = Json::object();
    try {
      dispatch(request);
    } catch (const Error& error) {
      send(debug::refusal_of(request, error.reason()));
    } catch (const Json::exception& error) {
      send(debug::refusal_of(request, fmt::format("the request is malformed: {}", error.what())));
    }
  }

  void dispatch(Json& request) {
    const std::string command = request["command"];
    Json& arguments = request["arguments"];
    if (command == "initialize") {
      if (arguments.value("pathFormat", "path") != "path") fail({}, "sources as URIs are not implemented");
      configuration_[command] = request;
      send(debug::response_to(request, capabilities()));
      send(debug::event("initialized"));
    } else if (command == "launch") {
      launch(request);
    } else if (command == "attach") {
      fail({}, "attaching is not implemented: launch the host's 'command' instead");
    } else if (command == "disconnect" || command == "terminate") {
      if (process_) process_->kill();
      is_over_ = command == "disconnect";
      send(debug::response_to(request));
    } else if (command == "setExceptionBreakpoints") {
      // A fault always stops.
      send(debug::response_to(request));
    } else {
      if (debug::sets_breakpoints(command)) number_breakpoints(arguments);
      if (command == "configurationDone") arguments = {{"stopOnEntry", stops_on_entry_}};
      unanswered_.push_back(request);
      if (debugger_)
        debugger_->stream.send(debug::serialised(request));
      else
        answer_without_debugger();
    }
  }

  void number_breakpoints(Json& arguments) {
    if (!arguments.contains("breakpoints")) arguments["breakpoints"] = Json::array();
    for (Json& breakpoint : arguments["breakpoints"].get_ref<Json::array_t&>())
      breakpoint["id"] = ++last_breakpoint_;
  }

  void launch(const Json& request) {
    if (has_launched_) fail({}, "a program has been launched already");
    const Json& arguments = request["arguments"];
    DebuggedProcess::Command command = command_in(arguments);
    stops_on_entry_ = arguments.value("stopOnEntry", false);
    is_debugging_ = !arguments.value("noDebug", false);
    if (is_debugging_) command.environment[debug_socket_variable] = socket_path_;
    process_.emplace(command);
    has_launched_ = true;
    // A kernel's launch succeeds once it has been built.
    if (is_debugging_ && arguments.contains("program"))
      launch_ = request;
    else
      send(debug::response_to(request));
  }

  // Leaves unanswered only what the next launch will answer.
  void answer_without_debugger() {
    for (const Json& request : std::exchange(unanswered_, {})) {
      const std::string command = request["command"];
      if (can_wait(command) && process_ && is_debugging_) {
        unanswered_.push_back(request);
      } else if (debug::sets_breakpoints(command)) {
        Json results = Json::array();
        for (const Json& each : request["arguments"]["breakpoints"])
          results.push_back({{"id", each["id"]}, {"verified", false}, {"message", "no launch is under way"}});
        answer(request, debug::response_to(request, {{"breakpoints", results}}));
      } else if (command == "configurationDone") {
        answer(request, debug::response_to(request));
      } else if (command == "threads") {
        send(debug::response_to(request, {{"threads", Json::array({{{"id", 1}, {"name", "host"}}})}}));
      } else {
        send(debug::refusal_of(request, "no launch is under way"));
      }
    }
  }

  // Sends a response, and keeps the request if later launches need it.
  void answer(const Json& request, const Json& response) {
    const std::string command = request["command"];
    is_configured_ |= command == "configurationDone";
    if (debug::sets_breakpoints(command) && response["success"] == true) {
      const Json path = request["arguments"].value("/source/path"_json_pointer, Json());
      configuration_[command + path.dump()] = request;
      for (const Json& each : response["body"]["breakpoints"]) reported_[each["id"]] = each;
    }
    send(response);
  }

  // The program's side.

  void pass_on_output() {
    if (const std::string text = process_->out.take(); !text.empty())
      send(debug::output_event("stdout", text));
    if (const std::string text = process_->err.take(); !text.empty()) {
      if (launch_) build_messages_ += text;
      send(debug::output_event("stderr", text));
    }
  }

  void listen_to_debugger() {
    if (pollfd call{listener_.descriptor(), POLLIN}; !debugger_ && poll(&call, 1, 0) > 0) connect();
    if (!debugger_) return;
    while (const std::optional<std::string> text = debugger_->stream.receive(false)) {
      // What the guest printed on its way to a stop comes before the news of that.
      pass_on_output();
      relay(Json::parse(*text));
    }
    if (!debugger_->stream.has_ended()) return;
    debugger_.reset();
    answer_without_debugger();
  }

  void connect() {
    debugger_.emplace(Debugger{listener_.accept()});
    if (launch_) send(debug::response_to(*std::exchange(launch_, std::nullopt)));
    const auto repeat = [&](Json request) {
      request["seq"] = repeated;
      debugger_->stream.send(debug::serialised(request));
    };
    // `initialize` sorts before the requests that set breakpoints.
    for (const auto& [key, request] : configuration_) repeat(request);
    for (const Json& request : unanswered_) debugger_->stream.send(debug::serialised(request));
    if (is_configured_)
      repeat({{"command", "configurationDone"},
              {"arguments", {{"stopOnEntry", stops_on_entry_ && !has_connected_}}}});
    has_connected_ = true;
  }

  void relay(const Json& message) {
    if (message["type"] != "response") return send(message);
    if (message["request_seq"] == repeated) {
      // This launch may have another program, in which other breakpoints are valid.
      for (const Json& each : message["body"].value("breakpoints", Json::array()))
        if (std::exchange(reported_[each["id"]], each) != each)
          send(debug::event("breakpoint", {{"reason", "changed"}, {"breakpoint", each}}));
      return;
    }
    const auto request = std::ranges::find_if(
        unanswered_, [&](const Json& each) { return each["seq"] == message["request_seq"]; });
    if (request == unanswered_.end()) return;
    answer(*request, message);
    unanswered_.erase(request);
  }

  void report_exit(int status) {
    process_.reset();
    debugger_.reset();
    if (const std::optional<Json> request = std::exchange(launch_, std::nullopt))
      send(status == 0 ? debug::response_to(*request)
                       : debug::refusal_of(*request, std::string(trimmed(build_messages_))));
    answer_without_debugger();
    if (is_debugging_ && !has_connected_ && status == 0)
      send(debug::output_event("important", "The program launched nothing on tilevm.\n"));
    send(debug::event("exited", {{"exitCode", status}}));
    send(debug::event("terminated"));
  }

  debug::MessageStream editor_{STDIN_FILENO, STDOUT_FILENO};
  // Only this user can enter the folder, and so connect.
  TemporaryFolder folder_;
  std::string socket_path_ = folder_ / "debugger";
  LocalSocket listener_ = LocalSocket::listen_at(socket_path_);
  std::optional<DebuggedProcess> process_;
  std::optional<Debugger> debugger_;

  // The request that has yet to be answered, and what the program has said meanwhile.
  std::optional<Json> launch_;
  std::string build_messages_;
  std::deque<Json> unanswered_;
  // The answered requests that each launch needs, by what they set.
  std::map<std::string, Json> configuration_;
  // By its number, what the editor was last told about a breakpoint.
  std::map<std::int64_t, Json> reported_;
  std::int64_t last_breakpoint_ = 0;
  std::int64_t messages_sent_ = 0;
  bool stops_on_entry_ = false;
  bool is_debugging_ = true;
  bool has_launched_ = false;
  bool is_configured_ = false;
  bool has_connected_ = false;
  bool is_over_ = false;
};

}  // namespace

ExitStatus serve_editor() {
  start_cleanup_thread();
  std::signal(SIGPIPE, SIG_IGN);
  Adapter().serve();
  return success;
}

}  // namespace tilevm::command
