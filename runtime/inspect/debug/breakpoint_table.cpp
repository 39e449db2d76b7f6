#include "tilevm/runtime/inspect/debug/breakpoint_table.hpp"

#include <algorithm>

#include <filesystem>

#include "tilevm/isa/targets.hpp"
#include "tilevm/runtime/inspect/values/expression.hpp"
#include "tilevm/support/spelling.hpp"

namespace tilevm::debug {
namespace {

// Watched memory is copied and compared after every event.
constexpr std::uint32_t most_watched_bytes = 1 << 20;

bool names_file(const std::string& name, const std::string& path) {
  if (name.empty() || name == path || path.ends_with('/' + name)) return true;
  std::error_code ignored;
  return std::filesystem::equivalent(name, path, ignored);
}

}  // namespace

void add_addresses(Trigger& trigger, const Machine& machine, const Program& program,
                   const Addresses& addresses) {
  trigger.kind = Trigger::Kind::code;
  if (addresses.empty()) return;
  Addresses& own = trigger.addresses[&program];
  for (const std::uint32_t address : addresses) own.push_back(machine.issue_address(address));
  std::ranges::sort(own);
}

Breakpoint watch_on(const values::Value& value, const std::string& name) {
  const std::optional<values::Address> address = values::address_of(value);
  if (!address || value.type->size == 0)
    throw Error(Diagnostic::error({}, "'{}' is not in memory, so it cannot be watched", name)
                    .help("set a breakpoint with a condition, or build with -O0"));
  if (value.type->size > most_watched_bytes)
    fail({}, "'{}' has {} bytes, and a watchpoint at most {}", name, value.type->size, most_watched_bytes);
  return {.kind = Breakpoint::Kind::watch,
          .name = name,
          .watched = {address->space, address->offset, value.type->size},
          .watched_type = value.type};
}

Breakpoint watch_on(const std::string& expression, const values::Frame& frame) {
  const values::Expression parsed(expression, frame.variables);
  if (parsed.assigns()) fail({}, "an assignment cannot be watched");
  return watch_on(parsed.evaluate(frame), expression);
}

SourceLocation BreakpointTable::find_line(const std::string& file, std::uint32_t line) {
  SourceLocation best;
  for (const auto& [program, map] : maps_.all()) {
    for (const std::string& path : map->files()) {
      const std::uint32_t found = names_file(file, path) ? map->line_with_code(path, line) : 0;
      if (found != 0 && (best.line == 0 || found < best.line)) best = {path, found};
    }
  }
  if (best.line == 0)
    fail({}, "there is no code at or after line {}{}", line, file.empty() ? "" : " of " + file);
  return best;
}

void BreakpointTable::check_function(const std::string& name) {
  const auto& maps = maps_.all();
  if (std::ranges::any_of(maps, [&](const auto& entry) { return !entry.second->entries_of(name).empty(); }))
    return;
  std::vector<std::string> names;
  for (const auto& [program, map] : maps)
    std::ranges::copy(map->code().functions(), std::back_inserter(names));
  throw Error(Diagnostic::error({}, "there is no function or label '{}'", name)
                  .help("{}", suggest_spelling(name, names)));
}

void BreakpointTable::check_place(Breakpoint& breakpoint) {
  const Machine& machine = debuggee_.machine();
  const auto has_address = [&](const auto& entry) {
    return entry.first->operation_at(breakpoint.number) != nullptr;
  };
  switch (breakpoint.kind) {
    case Breakpoint::Kind::line: {
      const SourceLocation where = find_line(breakpoint.name, breakpoint.number);
      breakpoint.name = where.file;
      breakpoint.number = where.line;
      break;
    }
    case Breakpoint::Kind::function: check_function(breakpoint.name); break;
    case Breakpoint::Kind::address:
      if (std::ranges::none_of(maps_.all(), has_address))
        fail({}, "there is no instruction at {:#x}", breakpoint.number);
      break;
    case Breakpoint::Kind::wavelet:
      if (!traits_of(machine.chip()).has_fabric()) fail({}, "only a wafer has wavelets");
      break;
    case Breakpoint::Kind::watch: {
      Bytes contents(breakpoint.watched.size);
      const std::uint32_t core = cores_.core_with(breakpoint.core).value_or(0);
      machine.read(core, breakpoint.watched.space, breakpoint.watched.address, contents);
      break;
    }
    case Breakpoint::Kind::cycle:
    case Breakpoint::Kind::launch: break;
  }
}

// Only the syntax can be checked, since the names depend on where the breakpoint is hit.
void BreakpointTable::check_condition(const Breakpoint& breakpoint, const std::string& condition) {
  if (condition.empty()) return;
  const std::uint32_t core = cores_.core_with(breakpoint.core).value_or(0);
  if (values::Expression(condition, debuggee_.variables_on(core)).assigns())
    throw Error(Diagnostic::error({}, "a condition may not assign").help("compare with =="));
}

const Breakpoint& BreakpointTable::add(Breakpoint breakpoint) {
  check_place(breakpoint);
  check_condition(breakpoint, breakpoint.condition);
  if (const std::optional<std::uint32_t> core = cores_.core_with(breakpoint.core))
    breakpoint.core_name = debuggee_.machine().core_name(*core);
  if (breakpoint.id == 0) breakpoint.id = ++last_id_;
  return breakpoints_[breakpoint.id] = breakpoint;
}

const Breakpoint& BreakpointTable::at(std::uint32_t id) const {
  const auto found = breakpoints_.find(id);
  if (found == breakpoints_.end()) fail({}, "there is no breakpoint {}", id);
  return found->second;
}

void BreakpointTable::set_condition(std::uint32_t id, std::string condition) {
  check_condition(at(id), condition);
  breakpoints_[id].condition = std::move(condition);
}

void BreakpointTable::remove(std::uint32_t id) {
  at(id);
  breakpoints_.erase(id);
}

void BreakpointTable::remove_if(const std::function<bool(const Breakpoint&)>& is_unwanted) {
  std::erase_if(breakpoints_, [&](const auto& entry) { return is_unwanted(entry.second); });
}

Trigger BreakpointTable::trigger_of(const Breakpoint& breakpoint) {
  Trigger trigger{.id = breakpoint.id,
                  .core = cores_.core_with(breakpoint.core).value_or(any),
                  .thread = breakpoint.thread,
                  .number = breakpoint.number,
                  .watched = breakpoint.watched,
                  .condition = breakpoint.condition};
  const auto in_each_program = [&](auto addresses_in) {
    for (const auto& [program, map] : maps_.all())
      add_addresses(trigger, debuggee_.machine(), *program, addresses_in(*map));
  };
  const auto number = static_cast<std::uint32_t>(breakpoint.number);
  switch (breakpoint.kind) {
    case Breakpoint::Kind::line:
      in_each_program([&](CodeMap& map) { return map.starts_of({breakpoint.name, number}); });
      break;
    case Breakpoint::Kind::function:
      in_each_program([&](CodeMap& map) { return map.entries_of(breakpoint.name); });
      break;
    case Breakpoint::Kind::address: in_each_program([&](CodeMap&) { return Addresses{number}; }); break;
    case Breakpoint::Kind::cycle: trigger.kind = Trigger::Kind::cycle; break;
    case Breakpoint::Kind::launch: trigger.kind = Trigger::Kind::launch; break;
    case Breakpoint::Kind::wavelet: trigger.kind = Trigger::Kind::wavelet; break;
    case Breakpoint::Kind::watch: trigger.kind = Trigger::Kind::watch; break;
  }
  return trigger;
}

std::vector<Trigger> BreakpointTable::triggers() {
  std::vector<Trigger> triggers;
  for (const auto& [id, breakpoint] : breakpoints_)
    if (breakpoint.core == any || cores_.core_with(breakpoint.core))
      triggers.push_back(trigger_of(breakpoint));
  return triggers;
}

}  // namespace tilevm::debug
