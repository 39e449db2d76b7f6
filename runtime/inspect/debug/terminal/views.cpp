#include "tilevm/runtime/inspect/debug/terminal/views.hpp"

#include <algorithm>

#include "tilevm/runtime/data/values.hpp"
#include "tilevm/runtime/inspect/debug/explanation.hpp"
#include "tilevm/runtime/inspect/values/format.hpp"
#include "tilevm/support/files.hpp"
#include "tilevm/support/text.hpp"

namespace tilevm::debug {
namespace {

constexpr std::uint32_t context_lines = 5;
constexpr std::uint32_t most_elements_examined = 4096;

std::string call_text(const StackFrame& frame) {
  const SourceLocation& where = frame.where();
  return fmt::format("{:#x} in {} at {}", frame.call.pc, frame.function(),
                     where.file.empty() ? "-" : fmt::format("{}:{}", where.file, where.line));
}

std::string quoted_line(const SourceLocation& where) {
  const std::vector<std::string> lines = source_lines(where.file);
  return where.line - 1 < lines.size() ? fmt::format("{}\t{}\n", where.line, lines[where.line - 1]) : "";
}

std::string threads_text(Controller& controller) {
  const Focus& focus = controller.focus();
  std::string text;
  for (const std::uint32_t thread : controller.threads_of(focus.core))
    text += fmt::format("{} {:<2} {:<14} {}\n", thread == focus.thread ? '*' : ' ', thread,
                        controller.machine().thread_name(thread),
                        call_text(controller.debuggee().stack(focus.core, thread, 1).front()));
  return text.empty() ? "No thread is running.\n" : text;
}

std::string registers_text(Controller& controller) {
  std::string text;
  for (const auto& [name, value] :
       controller.machine().registers(controller.focus().core, controller.focus().thread))
    text += fmt::format("{:<14} {:#010x} {:>11}\n", name, value, static_cast<std::int32_t>(value));
  return text;
}

std::string breakpoints_text(Controller& controller) {
  std::string text;
  for (const auto& [id, breakpoint] : controller.breakpoints().all())
    text += describe(controller, breakpoint) + '\n';
  return text.empty() ? "No breakpoints.\n" : text;
}

template <values::Scope scope>
std::string variables_text(Controller& controller) {
  if (scope != values::Scope::globals) controller.stack();
  const std::unique_ptr<FrameView> view = controller.view();
  std::string text;
  for (const auto& [name, value] : view->frame.variables.in_scope(view->frame, scope))
    text += fmt::format("{} = {}\n", name, values::format_value(view->frame, value));
  return text.empty() ? "None.\n" : text;
}

std::string dsrs_text(Controller& controller) {
  std::string text;
  for (const auto& [name, fields] : controller.machine().descriptor_registers(controller.focus().core)) {
    std::string list;
    for (const auto& [field, value] : fields)
      list += fmt::format("{}{} = {}", list.empty() ? "" : ", ", field, value);
    text += fmt::format("{} = {{{}}}\n", name, list);
  }
  return text;
}

struct Topic {
  std::string_view name;
  // Null for a topic of Machine::describe.
  std::string (*text)(Controller&) = nullptr;
};

// Of the topics that begin alike, a shortened name means the first.
constexpr Topic topics[] = {{"args", variables_text<values::Scope::arguments>},
                            {"locals", variables_text<values::Scope::locals>},
                            {"globals", variables_text<values::Scope::globals>},
                            {"registers", registers_text},
                            {"threads", threads_text},
                            {"breakpoints", breakpoints_text},
                            {"watchpoints", breakpoints_text},
                            {"locks"},
                            {"dsrs", dsrs_text},
                            {"queues"},
                            {"routes"},
                            {"tasks"}};

ElementType element_in(std::string_view letters) {
  ElementType element{ElementType::Kind::hex, 4};
  for (const char letter : letters) {
    if (const std::size_t size = std::string_view("bhwg").find(letter); size != std::string_view::npos)
      element.bytes = 1U << size;
    else if (letter == 'x' || letter == 'u' || letter == 'f')
      element.kind = static_cast<ElementType::Kind>(letter);
    else if (letter == 'd')
      element.kind = ElementType::Kind::signed_integer;
    else
      fail({}, "unknown letter '{}': the formats are x, d, u and f, and the sizes b, h, w and g", letter);
  }
  // Refuses a type that does not exist, such as a float of one byte.
  return element_type_named(element.name(), {});
}

}  // namespace

std::uint64_t number_in(std::string_view text, std::uint64_t most) {
  const std::optional<std::uint64_t> value = parse_unsigned(text);
  if (!value || *value > most) fail({}, "expected a number from 0 to {}, not '{}'", most, text);
  return *value;
}

std::string stop_text(Controller& controller, const Stop& stop) {
  const std::string_view whole = controller.reach() == Reach::whole_run ? "run" : "launch";
  std::string text = explain(controller, stop.hits);
  switch (stop.reason) {
    case Stop::Reason::interrupted: text += "Interrupted\n"; break;
    case Stop::Reason::abandoned: text += "Interrupted, and back where the command was given\n"; break;
    case Stop::Reason::start: text += fmt::format("Reached the start of the {}.\n", whole); break;
    case Stop::Reason::over:
      text += controller.fault().empty() ? fmt::format("The {} has finished.\n", whole) : controller.fault();
      break;
    case Stop::Reason::arrived:
    case Stop::Reason::breakpoint: break;
  }
  return controller.position().is_over() ? text : text + position_text(controller);
}

std::string position_text(Controller& controller) {
  const Focus& focus = controller.focus();
  const std::string who = who_at(controller, focus.core, focus.thread, controller.position().moment.cycle);
  const std::vector<StackFrame> stack = controller.debuggee().stack(focus.core, focus.thread, 1);
  if (stack.empty()) return who + ": not running\n";
  const Site& site = *stack.front().site;
  return fmt::format("{}: {} at {}\n{}=> {:#x}\t{}\n", who, site.function, site.line(),
                     quoted_line(site.where), site.address, site.instruction);
}

std::string frame_text(Controller& controller) {
  const std::size_t depth = controller.focus().frame;
  const StackFrame frame = controller.stack().at(depth);
  return fmt::format("#{:<2} {}\n{}", depth, call_text(frame), quoted_line(frame.where()));
}

std::string backtrace_text(Controller& controller) {
  std::string text;
  int depth = 0;
  for (const StackFrame& frame : controller.stack())
    text += fmt::format("#{:<2} {}\n", depth++, call_text(frame));
  return text;
}

std::string source_around(const SourceLocation& where) {
  const std::vector<std::string> lines = source_lines(where.file);
  if (lines.empty()) fail({}, "there is no source to list here");
  std::string text;
  for (std::size_t line = std::max(where.line, context_lines + 1) - context_lines;
       line <= std::min<std::size_t>(where.line + context_lines, lines.size()); ++line)
    text += fmt::format("{}{}\t{}\n", line == where.line ? "=> " : "   ", line, lines[line - 1]);
  return text;
}

std::string code_around(Controller& controller) {
  AnnotatedProgram& annotated = controller.debuggee().code_on(controller.focus().core);
  const std::uint32_t here = annotated.slot_of(controller.stack().at(controller.focus().frame).call.pc);
  std::string text;
  for (std::uint32_t slot = std::max(here, context_lines) - context_lines;
       slot <= here + 2 * context_lines && slot < annotated.program().code.size(); ++slot) {
    const Site& site = annotated.site_in_slot(slot);
    text += fmt::format("{}{:#x}\t{:<40} {}\n", slot == here ? "=> " : "   ", site.address, site.instruction,
                        site.line());
  }
  return text;
}

std::vector<std::string> info_topics() {
  std::vector<std::string> names;
  for (const Topic& topic : topics) names.emplace_back(topic.name);
  return names;
}

std::string info_text(Controller& controller, std::string_view topic) {
  const Topic* found =
      std::ranges::find_if(topics, [&](const Topic& each) { return each.name.starts_with(topic); });
  if (found == std::end(topics)) fail({}, "there is no 'info {}'; `help` lists the topics", topic);
  const Machine& machine = controller.machine();
  const std::uint32_t core = controller.focus().core;
  const std::string text =
      found->text != nullptr ? found->text(controller) : machine.describe(core, found->name);
  return text.empty() ? fmt::format("No {} on {}.\n", found->name, machine.core_name(core)) : text;
}

std::string memory_text(Controller& controller, const std::string& expression, std::string_view format) {
  const std::string_view digits = format.substr(0, format.find_first_not_of("0123456789"));
  const std::uint32_t count = digits.empty() ? 1 : number_in(digits, most_elements_examined);
  const ElementType element = element_in(format.substr(digits.size()));
  const std::unique_ptr<FrameView> view = controller.view();
  const values::Address address = values::Expression(expression, view->frame.variables).address(view->frame);
  Array elements{element, Bytes(std::size_t{count} * element.bytes)};
  view->frame.thread.read(address.space, address.offset, elements.bytes);
  std::string text;
  for (std::uint32_t index = 0; index < count; ++index) {
    if (index % 4 == 0)
      text += fmt::format("{}{:#x}:", index == 0 ? "" : "\n", address.offset + index * element.bytes);
    text += '\t' + format_element(element, elements[index]);
  }
  return text + '\n';
}

}  // namespace tilevm::debug
