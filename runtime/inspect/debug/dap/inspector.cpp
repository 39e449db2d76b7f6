#include "tilevm/runtime/inspect/debug/dap/inspector.hpp"

#include <filesystem>
#include <nlohmann/json.hpp>

#include "tilevm/isa/table.hpp"
#include "tilevm/runtime/inspect/debug/dap/base64.hpp"
#include "tilevm/runtime/inspect/values/completion.hpp"
#include "tilevm/runtime/inspect/values/format.hpp"
#include "tilevm/support/text.hpp"

namespace tilevm::debug {
namespace {

// An editor lists all threads at every stop, so it gets only the cores around the one that has stopped.
constexpr std::uint32_t most_cores_listed = 64;
constexpr std::uint32_t most_items = 10'000;
constexpr std::int64_t most_bytes_read = 16 << 20;

std::int64_t thread_id(std::uint32_t core, std::uint32_t thread) {
  return std::int64_t{core} * most_threads + thread + 1;
}

// The expression for a part of a value.
std::string path_of(const std::string& whole, const std::string& part) {
  return whole.empty() || part.empty() || part == "*" ? ""
                                                      : whole + (part.starts_with('[') ? "" : ".") + part;
}

// An editor has one flat address space, so it gets the addresses of an ELF file. The core follows an '@',
// unless it is the one that has stopped.
std::string memory_reference(const Chip& chip, values::Address address, std::optional<std::uint32_t> core) {
  return fmt::format("{:#x}{}", chip.spaces[address.space].elf_base + address.offset,
                     core ? fmt::format("@{}", *core) : "");
}

}  // namespace

std::int64_t address_in(const std::string& reference) {
  const std::optional<std::uint64_t> address = parse_unsigned(reference.substr(0, reference.find('@')));
  if (!address || *address > UINT32_MAX) fail({}, "'{}' is not an address", reference);
  return static_cast<std::int64_t>(*address);
}

void Inspector::set_numbering(const Json& arguments) {
  first_line_ = arguments.value("linesStartAt1", true) ? 1 : 0;
  first_column_ = arguments.value("columnsStartAt1", true) ? 1 : 0;
}

Inspector::Json Inspector::place_of(const SourceLocation& where) const {
  if (where.file.empty() || where.line == 0) return Json::object();
  const std::filesystem::path path = std::filesystem::absolute(where.file).lexically_normal();
  return {{"source", {{"name", path.filename().string()}, {"path", path.string()}}},
          {"line", where.line - 1 + first_line_}};
}

// The focus.

void Inspector::begin_stop() {
  stop_ = controller_.bookmark();
  frames_.clear();
  containers_.clear();
}

void Inspector::return_to_stop() { controller_.return_to(stop_); }

std::int64_t Inspector::thread_in_focus() const {
  return thread_id(controller_.focus().core, controller_.focus().thread);
}

void Inspector::focus_on(const Focus& focus) {
  if (focus.core >= controller_.cores().count) fail({}, "there is no core {}", focus.core);
  if (focus.core != controller_.focus().core) {
    return_to_stop();
    controller_.choose_core(focus.core);
  }
  controller_.return_to({controller_.position().moment, focus});
}

void Inspector::focus_on_thread(std::int64_t id) {
  if (id < 1 || id > thread_id(controller_.cores().count - 1, most_threads - 1))
    fail({}, "there is no thread {}", id);
  focus_on({static_cast<std::uint32_t>((id - 1) / most_threads),
            static_cast<std::uint32_t>((id - 1) % most_threads)});
}

void Inspector::focus_on_frame(const Json& arguments) {
  if (!arguments.contains("frameId") || arguments["frameId"].is_null()) return focus_on(stop_.focus);
  const std::size_t id = arguments["frameId"];
  if (id - 1 >= frames_.size()) fail({}, "there is no frame {}", id);
  focus_on(frames_[id - 1]);
}

// Threads and stacks.

// Other tiles and DPUs are not at this cycle, and are taken to have the threads of the one that is.
Inspector::Json Inspector::threads() {
  const Machine& machine = controller_.machine();
  const std::uint32_t count = controller_.cores().count;
  const std::uint32_t first = stop_.focus.core / most_cores_listed * most_cores_listed;
  const std::vector<std::uint32_t> own = controller_.threads_of(controller_.focus().core);
  Json list = Json::array();
  for (std::uint32_t core = first; core < std::min(count, first + most_cores_listed); ++core) {
    const std::vector<std::uint32_t> started = controller_.has_fabric() ? controller_.threads_of(core) : own;
    std::set<std::uint32_t> shown(started.begin(), started.end());
    if (core == stop_.focus.core) shown.insert(stop_.focus.thread);
    if (controller_.has_fabric() || shown.empty()) shown.insert(0);
    for (const std::uint32_t thread : shown)
      list.push_back({{"id", thread_id(core, thread)},
                      {"name", machine.core_name(core) + ", " + machine.thread_name(thread)}});
  }
  return {{"threads", list}};
}

Inspector::Json Inspector::stack_trace(const Json& arguments) {
  focus_on_thread(arguments.at("threadId"));
  const Focus focus = controller_.focus();
  const std::vector<StackFrame> stack = controller_.debuggee().stack(focus.core, focus.thread);
  // A thread that is not running gets a frame all the same, in which to see its core's globals.
  const std::size_t total = std::max<std::size_t>(stack.size(), 1);
  const std::size_t levels = arguments.value("levels", std::size_t{0});
  Json list = Json::array();
  for (auto depth = arguments.value("startFrame", std::size_t{0});
       depth < total && (levels == 0 || list.size() < levels); ++depth) {
    frames_.push_back({focus.core, focus.thread, depth});
    Json entry{{"id", frames_.size()}, {"name", "(not running)"}, {"line", 0}, {"column", 0}};
    if (!stack.empty()) {
      const StackFrame& frame = stack[depth];
      entry["name"] = frame.function();
      entry["instructionPointerReference"] = fmt::format("{:#x}", frame.call.pc);
      entry.update(place_of(frame.where()));
      if (entry.contains("source")) entry["column"] = std::max(frame.where().column, 1U) - 1 + first_column_;
    }
    if (stack.empty() || stack[depth].site->in_library) entry["presentationHint"] = "subtle";
    list.push_back(std::move(entry));
  }
  return {{"stackFrames", list}, {"totalFrames", total}};
}

// Variables.

std::size_t Inspector::reference_to(Container container) {
  container.focus = controller_.focus();
  containers_.push_back(std::move(container));
  return containers_.size();
}

Inspector::Container Inspector::container_in(const Json& arguments) {
  const std::size_t reference = arguments.at("variablesReference");
  if (reference - 1 >= containers_.size())
    fail({}, "there are no variables with the reference {}", reference);
  focus_on(containers_[reference - 1].focus);
  return containers_[reference - 1];
}

Inspector::Json Inspector::scopes(const Json& arguments) {
  using enum Container::Kind;
  focus_on_frame(arguments);
  Json list = Json::array();
  const auto add = [&](const char* name, Container container, const char* hint = nullptr) {
    list.push_back(
        {{"name", name}, {"variablesReference", reference_to(std::move(container))}, {"expensive", false}});
    if (hint != nullptr) list.back()["presentationHint"] = hint;
  };
  add("Locals", {.scope = values::Scope::locals}, "locals");
  add("Globals", {.scope = values::Scope::globals});
  add("Registers", {registers}, "registers");
  if (controller_.has_fabric()) add("DSRs", {dsrs}, "registers");
  for (const auto& [name, key] : {std::pair("Locks", "locks"), std::pair("Tasks", "tasks"),
                                  std::pair("Queues", "queues"), std::pair("Routes", "routes")})
    if (!controller_.machine().describe(controller_.focus().core, key).empty())
      add(name, {.kind = topic, .name = key});
  return {{"scopes", list}};
}

std::vector<values::NamedValue> Inspector::values_in(const Container& container, const values::Frame& frame,
                                                     std::uint32_t first, std::uint32_t most) const {
  if (container.kind == Container::Kind::value) return values::children(frame, container.value, first, most);
  std::vector<values::NamedValue> all;
  if (container.kind == Container::Kind::registers) {
    for (const RegisterValue& each : frame.thread.registers())
      if (const std::optional<values::Value> value = values::find_register(frame, each.name))
        all.push_back({each.name, *value});
  } else if (container.kind == Container::Kind::scope) {
    // Editors open only the first scope, so the arguments are among the locals.
    if (container.scope == values::Scope::locals)
      all = frame.variables.in_scope(frame, values::Scope::arguments);
    std::ranges::move(frame.variables.in_scope(frame, container.scope), std::back_inserter(all));
  }
  all.erase(all.begin(), all.begin() + std::min<std::ptrdiff_t>(first, std::ssize(all)));
  all.resize(std::min<std::size_t>(all.size(), most));
  return all;
}

values::Value Inspector::value_in(const Container& container, const values::Frame& frame,
                                  const std::string& name) const {
  const bool is_element = name.starts_with('[') && name.ends_with(']');
  const auto first =
      is_element ? parse_number<std::uint32_t>(name.substr(1, name.size() - 2)).value_or(0) : 0;
  for (const values::NamedValue& each : values_in(container, frame, first, is_element ? 1 : most_items))
    if (each.name == name) return each.value;
  fail({}, "'{}' is not a variable", name);
}

// The protocol's requests differ in the key under which they want the value's text.
Inspector::Json Inspector::describe(const values::Value& value, const std::string& expression, bool is_hex,
                                    const char* text_key) {
  const std::unique_ptr<FrameView> view = controller_.view();
  const values::Format format{.hex = is_hex, .most_parts = 16, .most_characters = 200};
  Json entry{{text_key, values::format_value(view->frame, value, format)},
             {"type", value.type->name},
             {"variablesReference", 0}};
  if (const std::uint32_t count = values::child_count(view->frame, value); count != 0) {
    entry["variablesReference"] =
        reference_to({.kind = Container::Kind::value, .value = value, .name = expression});
    if (value.type->is(values::Type::Kind::array)) entry["indexedVariables"] = count;
  }
  const bool points = value.type->is(values::Type::Kind::pointer) && !values::absence_of(value);
  const std::optional<values::Address> address =
      points ? values::Address{value.type->space,
                               static_cast<std::uint32_t>(values::read_bits(view->frame, value))}
             : values::address_of(value);
  const std::uint32_t core = controller_.focus().core;
  if (address)
    entry["memoryReference"] =
        memory_reference(controller_.machine().chip(), *address,
                         core != stop_.focus.core ? std::optional(core) : std::nullopt);
  return entry;
}

// The contents of the containers that the machine gives as text.
Inspector::Json Inspector::texts_in(const Container& container) {
  const Machine& machine = controller_.machine();
  Json list = Json::array();
  const auto add = [&](const std::string& name, const std::string& text, std::size_t reference = 0) {
    list.push_back({{"name", name},
                    {"value", text},
                    {"variablesReference", reference},
                    {"presentationHint", {{"attributes", Json::array({"readOnly"})}}}});
  };
  if (container.kind == Container::Kind::topic) {
    for (const std::string& line :
         split(trimmed(machine.describe(container.focus.core, container.name)), "\n"))
      add(std::to_string(list.size() + 1), line);
    return list;
  }
  for (const auto& [name, fields] : machine.descriptor_registers(container.focus.core)) {
    if (container.kind == Container::Kind::dsrs)
      add(name, fields.front().second, reference_to({.kind = Container::Kind::dsr, .name = name}));
    else if (name == container.name)
      for (const auto& [field, text] : fields) add(field, text);
  }
  return list;
}

Inspector::Json Inspector::variables(const Json& arguments) {
  const Container container = container_in(arguments);
  if (container.kind > Container::Kind::value) return {{"variables", texts_in(container)}};
  const bool is_value = container.kind == Container::Kind::value;
  const bool is_array = is_value && container.value.type->is(values::Type::Kind::array);
  Json list = Json::array();
  if (arguments.value("filter", "") == (is_array ? "named" : "indexed")) return {{"variables", list}};

  const bool is_register = container.kind == Container::Kind::registers;
  const bool is_hex = arguments.value("/format/hex"_json_pointer, is_register);
  const std::uint32_t count = arguments.value("count", 0U);
  const std::unique_ptr<FrameView> view = controller_.view();
  for (const auto& [name, value] : values_in(container, view->frame, arguments.value("start", 0U),
                                             count == 0 ? most_items : std::min(count, most_items))) {
    const std::string expression = is_value                                ? path_of(container.name, name)
                                   : is_register && !name.starts_with('$') ? '$' + name
                                                                           : name;
    Json entry{{"value", ""}, {"variablesReference", 0}};
    // One pointer that leads nowhere should not hide its neighbours.
    try {
      entry = describe(value, expression, is_hex, "value");
    } catch (const Error& error) {
      entry["value"] = fmt::format("<error: {}>", error.reason());
    }
    entry["name"] = name;
    if (!expression.empty()) entry["evaluateName"] = expression;
    list.push_back(std::move(entry));
  }
  return {{"variables", list}};
}

Inspector::Json Inspector::set_variable(const Json& arguments) {
  const Container container = container_in(arguments);
  const std::string name = arguments.at("name");
  const std::unique_ptr<FrameView> view = controller_.view();
  const values::Expression source(arguments.at("value").get<std::string>(), view->frame.variables);
  values::Value target = value_in(container, view->frame, name);
  values::assign(view->frame, target, source.evaluate(view->frame));
  const bool is_register = container.kind == Container::Kind::registers;
  if (!is_register) target.caveat = view->frame.variables.caveat_of_setting(view->frame, target);
  return describe(target, "", is_register, "value");
}

Inspector::Json Inspector::set_expression(const Json& arguments) {
  focus_on_frame(arguments);
  const std::unique_ptr<FrameView> view = controller_.view();
  const auto value_of = [&](const char* key) {
    return values::Expression(arguments.at(key).get<std::string>(), view->frame.variables)
        .evaluate(view->frame);
  };
  values::Value target = value_of("expression");
  values::assign(view->frame, target, value_of("value"));
  target.caveat = view->frame.variables.caveat_of_setting(view->frame, target);
  return describe(target, "", false, "value");
}

Inspector::Json Inspector::evaluate(const Json& arguments) {
  focus_on_frame(arguments);
  const std::string text = arguments.at("expression");
  const std::unique_ptr<FrameView> view = controller_.view();
  const values::Expression expression(text, view->frame.variables);
  // Editors evaluate watches and hovers unasked.
  const std::string context = arguments.value("context", "repl");
  if (expression.assigns() && context != "repl") fail({}, "only the debug console can assign");
  return describe(expression.evaluate(view->frame), expression.assigns() ? "" : '(' + text + ')',
                  arguments.value("/format/hex"_json_pointer, false), "result");
}

Inspector::Json Inspector::completions(const Json& arguments) {
  focus_on_frame(arguments);
  const std::string text = arguments.at("text").get<std::string>().substr(
      0, arguments.at("column").get<std::size_t>() - first_column_);
  const auto [start, names] = values::complete(controller_.view()->frame, text);
  Json list = Json::array();
  for (const std::string& name : names) list.push_back({{"label", name}, {"length", text.size() - start}});
  return {{"targets", list}};
}

Breakpoint Inspector::watch_of(const Json& arguments) {
  const std::string name = arguments.at("name");
  std::optional<Container> container;
  if (arguments.value("variablesReference", 0U) != 0)
    container = container_in(arguments);
  else
    focus_on_frame(arguments);
  const std::unique_ptr<FrameView> view = controller_.view();
  const std::string path =
      container && container->kind == Container::Kind::value ? path_of(container->name, name) : "";
  Breakpoint watch = container ? watch_on(value_in(*container, view->frame, name), path.empty() ? name : path)
                               : watch_on(name, view->frame);
  watch.core = controller_.cores().number_of(controller_.focus().core);
  return watch;
}

// Memory and code.

// The result may lie outside its space.
values::Address Inspector::memory_in(const Json& arguments) {
  const std::string reference = arguments.at("memoryReference");
  const std::size_t mark = reference.find('@');
  const auto core =
      mark == std::string::npos ? stop_.focus.core : parse_number<std::uint32_t>(reference.substr(mark + 1));
  if (!core) fail({}, "'{}' is not an address", reference);
  focus_on({*core});
  const std::vector<AddressSpace>& spaces = controller_.machine().chip().spaces;
  const std::int64_t address = address_in(reference);
  Space space = 0;
  for (std::size_t each = 0; each < spaces.size(); ++each)
    if (spaces[each].elf_base <= address && spaces[each].elf_base > spaces[space].elf_base) space = each;
  return {space, static_cast<std::uint32_t>(address + arguments.value("offset", 0) - spaces[space].elf_base)};
}

Inspector::Json Inspector::read_memory(const Json& arguments) {
  const auto [space, address] = memory_in(arguments);
  const Machine& machine = controller_.machine();
  const AddressSpace& range = machine.chip().spaces[space];
  const std::int64_t count = std::clamp<std::int64_t>(arguments.at("count"), 0, most_bytes_read);
  const std::int64_t left = address < range.origin ? 0 : std::int64_t{range.origin} + range.size - address;
  Bytes bytes(std::clamp<std::int64_t>(left, 0, count));
  if (!bytes.empty()) machine.read(controller_.focus().core, space, address, bytes);
  return {{"address", fmt::format("{:#x}", range.elf_base + address)},
          {"data", to_base64(bytes)},
          {"unreadableBytes", count - std::ssize(bytes)}};
}

Inspector::Json Inspector::write_memory(const Json& arguments) {
  const auto [space, address] = memory_in(arguments);
  const Bytes bytes = from_base64(arguments.at("data").get<std::string>());
  controller_.machine().write(controller_.focus().core, space, address, bytes);
  return {{"bytesWritten", bytes.size()}};
}

// The editor must get as many instructions as it asks for, even beyond the ends of the code.
Inspector::Json Inspector::disassemble(const Json& arguments) {
  AnnotatedProgram& code = controller_.debuggee().code_on(controller_.focus().core);
  const std::int64_t step = table_of(code.program().chip->target).slot_bytes();
  const std::int64_t first = address_in(arguments.at("memoryReference")) + arguments.value("offset", 0) +
                             step * arguments.value("instructionOffset", 0);
  const std::uint32_t count = arguments.at("instructionCount");
  if (count > most_items) fail({}, "at most {} instructions can be shown at a time", most_items);
  Json list = Json::array();
  for (std::int64_t address = first; list.size() < count; address += step) {
    Json entry{{"address", address < 0 ? "-1" : fmt::format("{:#x}", address)}};
    if (address < 0 || address > UINT32_MAX || code.program().operation_at(address) == nullptr) {
      entry.update({{"instruction", "(no code)"}, {"presentationHint", "invalid"}});
    } else {
      const Site& site = code.site_at(address);
      entry.update({{"instruction", site.instruction}, {"symbol", site.function}});
      if (const Json place = place_of(site.where); !place.empty())
        entry.update({{"location", place["source"]}, {"line", place["line"]}});
    }
    list.push_back(std::move(entry));
  }
  return {{"instructions", list}};
}

Inspector::Json Inspector::answer(const std::string& command, const Json& arguments) {
  static constexpr std::pair<std::string_view, Json (Inspector::*)(const Json&)> requests[] = {
      {"stackTrace", &Inspector::stack_trace},       {"scopes", &Inspector::scopes},
      {"variables", &Inspector::variables},          {"setVariable", &Inspector::set_variable},
      {"setExpression", &Inspector::set_expression}, {"evaluate", &Inspector::evaluate},
      {"completions", &Inspector::completions},      {"readMemory", &Inspector::read_memory},
      {"writeMemory", &Inspector::write_memory},     {"disassemble", &Inspector::disassemble}};
  for (const auto& [name, handler] : requests)
    if (name == command) return (this->*handler)(arguments);
  fail({}, "the request '{}' is not implemented", command);
}

}  // namespace tilevm::debug
