#include "tilevm/emulator/wse/report/fault_report.hpp"

namespace tilevm::wse {
namespace {

// A fault's report shows at most this many of the calls that led to it.
constexpr std::size_t most_callers = 8;

// What a PE is doing, from the least to the most telling for a report of the limit.
enum class Activity : std::uint8_t { none, ending_task, streaming, executing };

Activity activity_of(const Pe& pe) {
  if (pe.state == Pe::State::running)
    return pe.pc == end_of_task ? Activity::ending_task : Activity::executing;
  return pe.streams.empty() ? Activity::none : Activity::streaming;
}

// The thread that a report of the limit names.
struct Suspect {
  Activity activity = Activity::none;
  std::uint32_t core = 0;
  std::uint8_t thread = main_thread;
  std::optional<std::uint16_t> address;
};

}  // namespace

PendingDiagnostic limit_reached(const Fabric& fabric, Cycle now, std::uint64_t max_cycles) {
  Suspect named;
  fabric.for_each_pe([&](const Pe& pe) {
    if (activity_of(pe) <= named.activity) return;
    named = {activity_of(pe), fabric.core_of(pe)};
    if (named.activity == Activity::streaming) {
      named.thread = pe.streams.front()->thread;
      named.address = pe.streams.front()->address;
    } else {
      named.address = named.activity == Activity::executing ? pe.pc : pe.task_entry;
    }
  });
  named = fabric.regions.combine(named, [](Suspect& first, const Suspect& next) {
    if (next.activity > first.activity) first = next;
  });
  return {now,
          named.core,
          named.thread,
          named.address,
          fmt::format("still running after the limit of {} cycles", max_cycles),
          "raise --max-cycles if the program needs longer"};
}

SourceLocation FaultReporter::source_of(std::uint32_t core, std::optional<std::uint16_t> address) {
  const Code* code = fabric_.code_of(core);
  if (code == nullptr || !address) return {};
  return programs_.try_emplace(code, *code->program).first->second.source_of(*address);
}

Diagnostic FaultReporter::describe(const PendingDiagnostic& pending, Severity severity) {
  const std::uint32_t core = pending.core;
  Diagnostic diagnostic{severity, source_of(core, pending.address), pending.text, {}, pending.advice};
  const std::string thread = pending.address ? ", " + name_of_thread(pending.thread) : "";
  diagnostic.note({}, "on {}{}, at cycle {}", fabric_.core_name(core), thread, pending.cycle);
  if (pending.address)
    for (const std::uint32_t call :
         std::span(pending.callers).first(std::min(pending.callers.size(), most_callers)))
      diagnostic.note(source_of(core, call), "called from here");
  if (pending.related)
    diagnostic.note(source_of(core, pending.related->first), "{}", pending.related->second);
  return diagnostic;
}

}  // namespace tilevm::wse
