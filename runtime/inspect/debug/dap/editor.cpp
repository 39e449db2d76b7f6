// The requests that set breakpoints and move the run. inspector.hpp has those that look at it.

#include "tilevm/runtime/inspect/debug/dap/editor.hpp"

#include "tilevm/runtime/inspect/debug/dap/inspector.hpp"
#include "tilevm/runtime/inspect/debug/dap/message_stream.hpp"
#include "tilevm/runtime/inspect/debug/dap/messages.hpp"
#include "tilevm/runtime/inspect/debug/explanation.hpp"
#include "tilevm/runtime/inspect/debug/terminal/commands.hpp"
#include "tilevm/support/text.hpp"

namespace tilevm::debug {
namespace {

// What lasts from one launch to the next.
struct Memory {
  // The next launch stops at its first instruction.
  bool wants_stop = false;
  // What can be watched. The editor names an entry by its index.
  std::vector<Breakpoint> watchable;
};

struct Move {
  std::string_view command;
  Motion motion;
  Direction direction;
};

constexpr Move moves[] = {{"continue", Motion::to_breakpoint, Direction::forwards},
                          {"reverseContinue", Motion::to_breakpoint, Direction::backwards},
                          {"next", Motion::line_over_calls, Direction::forwards},
                          {"stepBack", Motion::line_over_calls, Direction::backwards},
                          {"stepIn", Motion::line, Direction::forwards},
                          {"stepOut", Motion::out_of_function, Direction::forwards}};

const char* reason_for(Breakpoint::Kind kind) {
  switch (kind) {
    case Breakpoint::Kind::function: return "function breakpoint";
    case Breakpoint::Kind::address: return "instruction breakpoint";
    case Breakpoint::Kind::watch: return "data breakpoint";
    default: return "breakpoint";
  }
}

// The terminal's commands for which the protocol has no request. Their short forms would hide variables.
bool is_console_command(std::string_view text) {
  return std::ranges::any_of(std::array{"info ", "core ", "x/", "stepc ", "reverse-stepc "},
                             [&](const char* start) { return text.starts_with(start); });
}

// Serves the editor during one launch or, for a kernel, during the whole run.
class Connection {
 public:
  Connection(Controller& controller, Memory& memory, const std::string& path)
      : controller_(controller), memory_(memory), socket_(LocalSocket::connect_to(path)) {
    controller.breakpoints().remove_if([](const Breakpoint&) { return true; });
  }

  FrontEnd::Parting serve() {
    while (!is_done_) {
      if (!deferred_.empty()) {
        answer_deferred();
      } else if (const std::optional<std::string> text = stream_.receive(true)) {
        answer(Json::parse(*text));
      } else {
        return FrontEnd::Parting::quit;
      }
      if (const std::optional<Move> move = std::exchange(next_move_, std::nullopt)) carry_out(*move);
    }
    return FrontEnd::Parting::go_on;
  }

 private:
  void send(const Json& message) { stream_.send(serialised(message)); }

  void answer(const Json& request) {
    try {
      send(response_to(request, body_for(request.at("command"), request.value("arguments", Json::object()))));
    } catch (const Error& error) {
      const std::string advice = error.diagnostics().empty() ? "" : error.diagnostics().front().advice;
      send(refusal_of(request, error.reason() + (advice.empty() ? "" : "; " + advice)));
    } catch (const Json::exception& error) {
      send(refusal_of(request, fmt::format("the request is malformed: {}", error.what())));
    }
    for (const Json& each : std::exchange(events_, {})) send(each);
  }

  void answer_deferred() {
    for (const Json& request : std::exchange(deferred_, {})) answer(request);
  }

  Json body_for(const std::string& command, const Json& arguments) {
    if (sets_breakpoints(command)) return set_breakpoints(command, arguments);
    if (command == "initialize") {
      inspector_.set_numbering(arguments);
      return Json::object();
    }
    if (command == "configurationDone") return enter(arguments);
    if (command == "threads") return threads_ = inspector_.threads();
    if (command == "pause") {
      memory_.wants_stop |= !has_entered_;
      return Json::object();
    }
    if (!has_entered_) fail({}, "the program has not started");
    if (const Move* move = std::ranges::find(moves, command, &Move::command); move != std::end(moves))
      return prepare(*move, arguments);
    if (command == "dataBreakpointInfo") return offer_watch(arguments);
    if (command == "evaluate" && arguments.value("context", "") == "repl")
      if (const std::string text = arguments.at("expression"); is_console_command(text))
        return run_in_console(text, arguments);
    return inspector_.answer(command, arguments);
  }

  // Breakpoints.

  Breakpoint breakpoint_in(const std::string& command, const Json& arguments, const Json& wanted) const {
    for (const char* key : {"hitCondition", "logMessage"})
      if (wanted.contains(key) && !wanted[key].is_null() && wanted[key] != "")
        fail({}, "a breakpoint's '{}' is not implemented", key);
    if (command == "setFunctionBreakpoints")
      return {.kind = Breakpoint::Kind::function, .name = wanted.at("name")};
    if (command == "setInstructionBreakpoints")
      return {.kind = Breakpoint::Kind::address,
              .number = static_cast<std::uint32_t>(address_in(wanted.at("instructionReference")) +
                                                   wanted.value("offset", 0))};
    if (command == "setBreakpoints")
      return {.kind = Breakpoint::Kind::line,
              .name = arguments.at("source").at("path"),
              .number = inspector_.line_from_editor(wanted.at("line"))};
    if (wanted.value("accessType", "write") != "write") fail({}, "only writes can be watched");
    const auto index = parse_number<std::size_t>(wanted.at("dataId").get<std::string>());
    if (!index || *index >= memory_.watchable.size()) fail({}, "this data belongs to another run");
    return memory_.watchable[*index];
  }

  // `tilevm dap` has given each breakpoint its number.
  Json set_breakpoints(const std::string& command, const Json& arguments) {
    BreakpointTable& table = controller_.breakpoints();
    std::vector<std::uint32_t>& ids = sets_[command + arguments.value("/source/path"_json_pointer, "")];
    for (const std::uint32_t id : std::exchange(ids, {})) table.remove(id);
    Json results = Json::array();
    for (const Json& wanted : arguments.at("breakpoints")) {
      Json result{{"id", wanted.at("id")}, {"verified", false}};
      try {
        Breakpoint breakpoint = breakpoint_in(command, arguments, wanted);
        breakpoint.id = wanted.at("id");
        if (wanted.contains("condition") && !wanted["condition"].is_null())
          breakpoint.condition = wanted["condition"];
        const Breakpoint& added = table.add(std::move(breakpoint));
        ids.push_back(added.id);
        result["verified"] = true;
        if (added.kind == Breakpoint::Kind::line)
          result.update(inspector_.place_of({added.name, static_cast<std::uint32_t>(added.number)}));
      } catch (const Error& error) {
        result["message"] = error.reason();
      }
      results.push_back(std::move(result));
    }
    return {{"breakpoints", results}};
  }

  Json offer_watch(const Json& arguments) {
    try {
      memory_.watchable.push_back(inspector_.watch_of(arguments));
    } catch (const Error& error) {
      return {{"dataId", nullptr}, {"description", error.reason()}};
    }
    return {{"dataId", std::to_string(memory_.watchable.size() - 1)},
            {"description", memory_.watchable.back().name},
            {"accessTypes", Json::array({"write"})}};
  }

  // Moving.

  Json enter(const Json& arguments) {
    if (std::exchange(has_entered_, true)) return Json::object();
    memory_.wants_stop |= arguments.value("stopOnEntry", false);
    const Stop stop = controller_.enter();
    if (stop.reason != Stop::Reason::arrived)
      report(stop);
    else if (memory_.wants_stop)
      report({Stop::Reason::start});
    else
      next_move_ = moves[0];
    return Json::object();
  }

  // The response goes out first, and the move follows.
  Json prepare(Move move, const Json& arguments) {
    if (move.motion == Motion::to_breakpoint) {
      inspector_.return_to_stop();
    } else {
      inspector_.focus_on_thread(arguments.at("threadId"));
      if (move.motion == Motion::out_of_function && controller_.stack().size() == 1)
        move.motion = Motion::line_over_calls;
      else if (move.motion != Motion::out_of_function && arguments.value("granularity", "") == "instruction")
        move.motion = Motion::instruction;
    }
    next_move_ = move;
    return {{"allThreadsContinued", true}};
  }

  // Answers what has arrived during a move, and returns whether to interrupt it.
  bool is_interrupted(const Move& move) {
    while (const std::optional<std::string> text = stream_.receive(false)) {
      const Json request = Json::parse(*text);
      const std::string command = request.at("command");
      is_paused_ |= command == "pause";
      if (sets_breakpoints(command))
        deferred_.push_back(request);
      else if (command == "pause" || command == "threads")
        send(response_to(request, command == "pause" ? Json::object() : threads_));
      else
        send(refusal_of(request, "the program is running"));
    }
    // New breakpoints take effect at once if the run can simply be continued.
    const bool takes_breakpoints = !deferred_.empty() && move.command == "continue";
    return is_paused_ || takes_breakpoints || stream_.has_ended();
  }

  void carry_out(const Move& move) {
    const bool is_forwards = move.direction == Direction::forwards;
    memory_.wants_stop = move.motion != Motion::to_breakpoint;
    is_done_ = is_forwards && controller_.position().is_over();
    if (is_done_) return;
    threads_ = inspector_.threads();
    is_paused_ = false;
    controller_.set_interruption([&] { return is_interrupted(move); });
    Stop stop;
    try {
      const auto is_cut_short = [&] {
        return stop.reason == Stop::Reason::interrupted || stop.reason == Stop::Reason::abandoned;
      };
      do {
        answer_deferred();
        stop = controller_.move(move.motion, move.direction);
      } while (is_cut_short() && !is_paused_ && !stream_.has_ended());
    } catch (const Error& error) {
      events_.push_back(output_event("important", error.what()));
    }
    controller_.set_interruption([] { return false; });
    memory_.wants_stop |= is_paused_;
    report(stop);
    for (const Json& each : std::exchange(events_, {})) send(each);
  }

  Json run_in_console(const std::string& text, const Json& arguments) {
    inspector_.focus_on_frame(arguments);
    const Moment before = controller_.position().moment;
    const std::string result = run_command(controller_, text).text;
    if (text.starts_with("core ") || controller_.position().moment != before)
      report({controller_.position().is_over() ? Stop::Reason::over : Stop::Reason::arrived});
    return {{"result", trimmed(result)}, {"variablesReference", 0}};
  }

  // Queues the events for a stop or, at the launch's end, lets the real run go on.
  void report(const Stop& stop) {
    const Position::Kind kind = controller_.position().kind;
    is_done_ = kind == Position::Kind::refusal || (kind == Position::Kind::end && stop.hits.empty());
    if (is_done_) return;
    memory_.wants_stop = false;
    inspector_.begin_stop();
    Json body{{"reason", "step"}, {"threadId", inspector_.thread_in_focus()}, {"allThreadsStopped", true}};
    if (stop.reason == Stop::Reason::start) body["reason"] = "entry";
    if (stop.reason == Stop::Reason::interrupted || stop.reason == Stop::Reason::abandoned)
      body["reason"] = "pause";
    for (const Hit& hit : stop.hits) {
      const Breakpoint::Kind hit_kind = controller_.breakpoints().at(hit.id).kind;
      body["reason"] = reason_for(hit_kind);
      body["hitBreakpointIds"].push_back(hit.id);
      if (hit_kind == Breakpoint::Kind::watch || !hit.problem.empty())
        events_.push_back(output_event("console", explain(controller_, {hit})));
    }
    if (kind == Position::Kind::fault) {
      const std::string& fault = controller_.fault();
      body.update({{"reason", "exception"}, {"text", fault.substr(0, fault.find('\n'))}});
      events_.push_back(output_event("console", fault));
    }
    events_.push_back(event("stopped", body));
  }

  Controller& controller_;
  Memory& memory_;
  LocalSocket socket_;
  MessageStream stream_{socket_.descriptor(), socket_.descriptor()};
  Inspector inspector_{controller_};
  // The breakpoints that each request has set, by its command and its source.
  std::map<std::string, std::vector<std::uint32_t>> sets_;
  // The answer to `threads` during a move.
  Json threads_;
  // Requests that came during a move, and events that are to follow a response.
  std::vector<Json> deferred_;
  std::vector<Json> events_;
  std::optional<Move> next_move_;
  bool has_entered_ = false;
  bool is_paused_ = false;
  bool is_done_ = false;
};

class Editor final : public FrontEnd {
 public:
  explicit Editor(std::string socket_path) : socket_path_(std::move(socket_path)) {}

  Parting attend(Controller& controller) override {
    return Connection(controller, memory_, socket_path_).serve();
  }

 private:
  std::string socket_path_;
  Memory memory_;
};

}  // namespace

std::unique_ptr<FrontEnd> make_editor(std::string socket_path) {
  return std::make_unique<Editor>(std::move(socket_path));
}

}  // namespace tilevm::debug
