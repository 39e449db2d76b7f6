#include "tilevm/runtime/inspect/debug/terminal/commands.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <filesystem>

#include "tilevm/runtime/inspect/debug/explanation.hpp"
#include "tilevm/runtime/inspect/debug/terminal/views.hpp"
#include "tilevm/runtime/inspect/values/format.hpp"
#include "tilevm/support/spelling.hpp"
#include "tilevm/support/text.hpp"

namespace tilevm::debug {
namespace {

constexpr std::uint32_t last_colour = 31;
constexpr std::string_view blanks = " \t";

// Removes a text's first word, which ends at any of `ends`, and the blanks after it.
std::string take_word(std::string_view& text, std::string_view ends = blanks) {
  const std::string_view word = text.substr(0, text.find_first_of(ends));
  text = trimmed(text.substr(word.size()));
  return std::string(word);
}

// Where the condition of a breakpoint's arguments begins, after the word "if".
std::optional<std::size_t> condition_in(std::string_view arguments) {
  const std::size_t found = std::min(arguments.find(" if "), arguments.find(" if("));
  return found != std::string_view::npos ? std::optional(found + 3) : std::nullopt;
}

// One command with its arguments. Each of the debugger's commands is a member, listed in `commands` below.
struct Invocation {
  Controller& controller;
  std::string_view arguments;
  // What follows a slash, as in "print/x".
  std::string format;
  Direction direction = Direction::forwards;

  std::string required(std::string_view what) const {
    if (arguments.empty()) fail({}, "this command needs {}", what);
    return std::string(arguments);
  }

  std::uint64_t repeat_count(std::uint64_t most = UINT32_MAX) const {
    return arguments.empty() ? 1 : std::max<std::uint64_t>(number_in(arguments, most), 1);
  }

  // Moving.

  template <Motion motion>
  Reply move() {
    const bool is_forwards = direction == Direction::forwards;
    const bool was_over = controller.position().is_over();
    const bool host_goes_on = is_forwards && controller.reach() == Reach::launch;
    const bool seeks_breakpoint = motion == Motion::to_breakpoint && !controller.breakpoints().all().empty();
    const Reply leaving{.then = seeks_breakpoint ? Reply::Then::next_breakpoint : Reply::Then::next_launch};
    if (is_forwards && was_over)
      return host_goes_on ? leaving : Reply{"The run is over. Go backwards, or quit.\n"};
    if (!is_forwards && controller.is_at_start())
      return {fmt::format("This is the start of the {}.\n",
                          controller.reach() == Reach::whole_run ? "run" : "launch")};

    const Stop stop =
        controller.move(motion, direction, repeat_count(motion == Motion::cycles ? never : UINT32_MAX));
    const bool has_passed = controller.position().kind == Position::Kind::end && stop.hits.empty();
    return host_goes_on && has_passed && motion == Motion::to_breakpoint ? leaving
                                                                         : Reply{stop_text(controller, stop)};
  }

  Reply run() {
    arguments = {};
    const Stop stop = controller.restart();
    return stop.reason == Stop::Reason::arrived ? move<Motion::to_breakpoint>()
                                                : Reply{stop_text(controller, stop)};
  }

  // The focus.

  // The machine's index of a core that the user names by its number, or as "X,Y".
  std::uint32_t core_in(std::string text) const {
    std::erase_if(text, [](char each) { return each == '(' || each == ')'; });
    const CoreNumbers& cores = controller.cores();
    if (!cores.numbers.empty()) {
      if (const std::optional<std::uint32_t> core = cores.core_with(number_in(text))) return *core;
      fail({}, "core {} is not among those that were run together here, which are {} to {}", text,
           cores.numbers.front(), cores.numbers.back());
    }
    std::string_view rest = text;
    const std::string first = take_word(rest, ", \t");
    if (rest.empty()) return number_in(first, cores.count - 1);
    const std::uint32_t width = controller.machine().width();
    const std::string_view second = trimmed(rest.substr(rest.starts_with(',') ? 1 : 0));
    return number_in(first, width - 1) + width * number_in(second, cores.count / width - 1);
  }

  Reply choose_core() {
    const Stop stop = arguments.empty() ? Stop() : controller.choose_core(core_in(std::string(arguments)));
    return {stop.reason == Stop::Reason::arrived ? position_text(controller) : stop_text(controller, stop)};
  }

  Reply choose_thread() {
    controller.choose_thread(arguments.empty() ? controller.focus().thread : number_in(arguments));
    return {position_text(controller)};
  }

  Reply show_frame(std::size_t frame) {
    controller.choose_frame(frame);
    return {frame_text(controller)};
  }

  Reply choose_frame() {
    return show_frame(arguments.empty() ? controller.focus().frame : number_in(arguments));
  }
  Reply up() { return show_frame(controller.focus().frame + repeat_count()); }
  Reply down() {
    if (controller.focus().frame == 0) fail({}, "this is the innermost frame");
    return show_frame(controller.focus().frame -
                      std::min<std::size_t>(repeat_count(), controller.focus().frame));
  }

  // Breakpoints.

  // The user's file in which the focus stands, or else an empty name.
  std::string present_file() const {
    const Focus& focus = controller.focus();
    const std::vector<StackFrame> stack = controller.debuggee().stack(focus.core, focus.thread);
    return focus.frame < stack.size() && !stack[focus.frame].site->in_library
               ? stack[focus.frame].where().file
               : "";
  }

  // Takes "core N", "thread N" and "if CONDITION" off the end of the arguments.
  Breakpoint take_restrictions() {
    Breakpoint breakpoint;
    if (const std::optional<std::size_t> condition = condition_in(arguments)) {
      breakpoint.condition = trimmed(arguments.substr(*condition));
      arguments = trimmed(arguments.substr(0, *condition - 2));
    }
    for (;;) {
      const std::size_t core = arguments.rfind(" core ") + 1;
      const std::size_t start = std::max(core, arguments.rfind(" thread ") + 1);
      if (start == 0) return breakpoint;
      std::string_view value = arguments.substr(start);
      take_word(value);
      if (start == core)
        breakpoint.core = controller.cores().number_of(core_in(std::string(value)));
      else
        breakpoint.thread = number_in(value, most_threads - 1);
      arguments = trimmed(arguments.substr(0, start));
    }
  }

  void restrict_to_a_core(Breakpoint& breakpoint) const {
    if (breakpoint.core == any) breakpoint.core = controller.cores().number_of(controller.focus().core);
  }

  Reply add(Breakpoint breakpoint, Breakpoint::Kind kind, std::uint64_t number = 0, std::string name = {}) {
    breakpoint.kind = kind;
    breakpoint.number = number;
    breakpoint.name = std::move(name);
    return {describe(controller, controller.breakpoints().add(std::move(breakpoint))) + '\n'};
  }

  Reply add_breakpoint() {
    using enum Breakpoint::Kind;
    Breakpoint breakpoint = take_restrictions();
    const std::string place = required("a line, a function, *ADDRESS, cycle N, launch or wavelet [COLOUR]");
    const std::string word = take_word(arguments);
    if (word == "wavelet")
      return add(breakpoint, wavelet, arguments.empty() ? any : number_in(arguments, last_colour));
    if (word == "cycle") {
      restrict_to_a_core(breakpoint);
      return add(breakpoint, cycle, number_in(required("a cycle"), never - 1));
    }
    // A program's own function of that name comes first.
    const auto has_function = [&](const auto& entry) { return !entry.second->entries_of(place).empty(); };
    if (place == "launch" && std::ranges::none_of(controller.code_maps().all(), has_function))
      return add(breakpoint, launch);
    if (place.starts_with('*')) return add(breakpoint, address, number_in(place.substr(1)));
    if (const std::size_t colon = place.rfind(':'); colon != std::string::npos)
      return add(breakpoint, line, number_in(place.substr(colon + 1)), place.substr(0, colon));
    if (place.find_first_of("0123456789") == 0)
      return add(breakpoint, line, number_in(place), present_file());
    return add(breakpoint, function, 0, place);
  }

  Reply add_watchpoint() {
    Breakpoint breakpoint = take_restrictions();
    restrict_to_a_core(breakpoint);
    const std::uint32_t core = controller.cores().core_with(breakpoint.core).value_or(0);
    const std::unique_ptr<FrameView> view =
        core == controller.focus().core ? controller.view() : controller.debuggee().view(core, 0);
    const Breakpoint watch = watch_on(required("a variable or *ADDRESS"), view->frame);
    breakpoint.watched = watch.watched;
    breakpoint.watched_type = watch.watched_type;
    return add(breakpoint, watch.kind, 0, watch.name);
  }

  Reply set_condition() {
    required("a breakpoint's number");
    const std::uint32_t id = number_in(take_word(arguments));
    controller.breakpoints().set_condition(id, std::string(arguments));
    return {describe(controller, controller.breakpoints().at(id)) + '\n'};
  }

  Reply delete_breakpoints() {
    if (arguments.empty()) controller.breakpoints().remove_if([](const Breakpoint&) { return true; });
    while (!arguments.empty()) controller.breakpoints().remove(number_in(take_word(arguments)));
    return {};
  }

  // Looking and changing.

  // An assignment is shown as its left side.
  Reply show_value(const std::string& text, bool must_assign) {
    if (!format.empty() && format != "x") fail({}, "the only format is /x");
    const std::unique_ptr<FrameView> view = controller.view();
    const values::Expression expression(text, view->frame.variables);
    if (must_assign && !expression.assigns())
      fail({}, "this command needs an assignment, such as `set x = 1`");
    const values::Value value = expression.evaluate(view->frame);
    std::string name = text;
    if (expression.assigns()) name.erase(name.find_last_not_of("=+-*/%&|^<> \t", name.find('=')) + 1);
    return {fmt::format("{} = {}\n", name,
                        values::format_value(controller.view()->frame, value, {.hex = format == "x"}))};
  }

  Reply print() { return show_value(required("an expression"), false); }
  Reply set() {
    if (arguments.starts_with("var ") || arguments.starts_with("variable "))
      if (std::string_view rest = arguments; take_word(rest), !rest.starts_with('=')) arguments = rest;
    return show_value(required("an assignment, such as `set x = 1`"), true);
  }
  Reply examine() { return {memory_text(controller, required("an address or a variable"), format)}; }
  Reply info() {
    return {info_text(controller, required(fmt::format("one of {}", fmt::join(info_topics(), ", "))))};
  }
  Reply backtrace() { return {backtrace_text(controller)}; }
  Reply list() {
    if (arguments.empty()) return {source_around(controller.stack().at(controller.focus().frame).where())};
    return {source_around(controller.breakpoints().find_line(present_file(), number_in(arguments)))};
  }
  Reply disassemble() { return {code_around(controller)}; }
  Reply quit() { return {.then = Reply::Then::quit}; }
  Reply help();
};

// What a command's arguments are, for completing them.
enum class Takes : std::uint8_t { other, place, expression, topic };

struct Command {
  std::string_view name;
  std::string_view abbreviation;
  Reply (Invocation::*action)();
  std::string_view help;
  Takes takes = Takes::other;
  bool reverses = false;
};

constexpr Command moving(std::string_view name, std::string_view abbreviation, Reply (Invocation::*action)(),
                         std::string_view help) {
  return {name, abbreviation, action, help, Takes::other, true};
}

constexpr Command commands[] = {
    {"break", "b", &Invocation::add_breakpoint,
     "[FILE:]LINE | FUNCTION | *ADDRESS | cycle N | launch | wavelet [COLOUR]", Takes::place},
    {"watch", "", &Invocation::add_watchpoint, "VARIABLE | *ADDRESS: stop when it changes on this core",
     Takes::expression},
    {"condition", "", &Invocation::set_condition, "N [CONDITION]: change when a breakpoint stops",
     Takes::expression},
    {"delete", "d", &Invocation::delete_breakpoints, "[N...]: remove breakpoints"},
    {"run", "r", &Invocation::run, "from the start, without what `set` has changed"},
    moving("continue", "c", &Invocation::move<Motion::to_breakpoint>, "[N]: to the next breakpoint"),
    moving("step", "s", &Invocation::move<Motion::line>, "[N]: to this thread's next line"),
    moving("next", "n", &Invocation::move<Motion::line_over_calls>, "[N]: the same, over calls"),
    moving("stepi", "si", &Invocation::move<Motion::instruction>, "[N]: to this thread's next instruction"),
    moving("stepc", "sc", &Invocation::move<Motion::cycles>, "[N]: on by N cycles"),
    moving("finish", "fin", &Invocation::move<Motion::out_of_function>, "out of this function"),
    {"core", "", &Invocation::choose_core, "[N | X,Y]: look at another tile, DPU or PE"},
    {"thread", "t", &Invocation::choose_thread, "[N]: look at another thread"},
    {"backtrace", "bt", &Invocation::backtrace, "the calls that led here"},
    {"where", "", &Invocation::backtrace, "the same"},
    {"frame", "f", &Invocation::choose_frame, "[N]: look at one of those calls"},
    {"up", "", &Invocation::up, "[N]: look at the caller"},
    {"down", "", &Invocation::down, "[N]: look at the function that was called"},
    {"print", "p", &Invocation::print, "[/x] EXPRESSION[:TYPE]: in C or CSL, with registers as $NAME",
     Takes::expression},
    {"set", "", &Invocation::set, "TARGET = EXPRESSION: change a variable, a register or memory",
     Takes::expression},
    {"x", "", &Invocation::examine, "[/COUNT{x,d,u,f}{b,h,w,g}] EXPRESSION: memory", Takes::expression},
    {"info", "i", &Invocation::info, "TOPIC", Takes::topic},
    {"list", "l", &Invocation::list, "[LINE]: the source"},
    {"disassemble", "disas", &Invocation::disassemble, "the instructions around this one"},
    {"help", "h", &Invocation::help, "this list"},
    {"quit", "q", &Invocation::quit, "leave the debugger"},
};

Reply Invocation::help() {
  std::string text;
  for (const Command& command : commands) {
    text += fmt::format("{:<12} {:<6} {}\n", command.name, command.abbreviation, command.help);
    if (command.reverses)
      text += fmt::format("  reverse-{}, r{}: backwards\n", command.name, command.abbreviation);
  }
  return {fmt::format("{}\nAfter `break` and `watch`: [core N] [thread N] [if CONDITION]\nTopics: {}\n", text,
                      fmt::join(info_topics(), ", "))};
}

bool is_reverse_of(const Command& command, std::string_view name) {
  return command.reverses && (name == fmt::format("reverse-{}", command.name) ||
                              name == fmt::format("r{}", command.abbreviation));
}

// Null if there is none.
const Command* command_named(std::string_view name) {
  for (const Command& command : commands)
    if (name == command.name || (!name.empty() && name == command.abbreviation) ||
        is_reverse_of(command, name))
      return &command;
  return nullptr;
}

std::vector<std::string> command_names() {
  std::vector<std::string> names;
  for (const Command& command : commands) {
    names.emplace_back(command.name);
    if (command.reverses) names.push_back(fmt::format("reverse-{}", command.name));
  }
  return names;
}

std::vector<std::string> place_names(Controller& controller) {
  std::vector<std::string> names{"cycle ", "launch"};
  if (controller.has_fabric()) names.emplace_back("wavelet");
  for (const auto& [program, map] : controller.code_maps().all()) {
    std::ranges::copy(map->code().functions(), std::back_inserter(names));
    for (const std::string& file : map->files())
      names.push_back(std::filesystem::path(file).filename().string() + ':');
  }
  return names;
}

values::Completions complete_among(std::vector<std::string> names, std::string_view line, std::size_t start) {
  std::erase_if(names, [&](const std::string& name) { return !name.starts_with(line.substr(start)); });
  const std::set<std::string> sorted(names.begin(), names.end());
  return {start, {sorted.begin(), sorted.end()}};
}

}  // namespace

Reply run_command(Controller& controller, std::string_view line) {
  Invocation invocation{controller, trimmed(line)};
  if (invocation.arguments.empty()) return {};
  const std::string name = take_word(invocation.arguments, "/ \t");
  const Command* command = command_named(name);
  if (command == nullptr)
    throw Error(Diagnostic::error({}, "unknown command '{}'; `help` lists them", name)
                    .help("{}", suggest_spelling(name, command_names())));
  if (command->takes == Takes::expression && invocation.arguments.starts_with('/'))
    invocation.format = take_word(invocation.arguments).substr(1);
  if (is_reverse_of(*command, name)) invocation.direction = Direction::backwards;
  return (invocation.*command->action)();
}

values::Completions complete_command(Controller& controller, std::string_view line) {
  const std::size_t first = std::min(line.find_first_not_of(blanks), line.size());
  const std::size_t blank = line.find_first_of(blanks, first);
  if (blank == std::string_view::npos) {
    std::vector<std::string> names = command_names();
    for (std::string& name : names) name += ' ';
    return complete_among(names, line, first);
  }
  std::string_view rest = line.substr(first);
  const Command* command = command_named(take_word(rest, "/ \t"));
  if (command == nullptr || command->takes == Takes::other) return {};
  const std::size_t last_word = line.find_last_of(blanks) + 1;
  if (command->takes == Takes::topic) return complete_among(info_topics(), line, last_word);
  const std::optional<std::size_t> condition = condition_in(line);
  if (command->takes == Takes::place && !condition)
    return complete_among(place_names(controller), line, last_word);
  const std::size_t start = condition.value_or(blank);
  values::Completions completions = values::complete(controller.view()->frame, line.substr(start));
  completions.start += start;
  return completions;
}

}  // namespace tilevm::debug
