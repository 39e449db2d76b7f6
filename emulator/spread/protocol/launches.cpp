#include "tilevm/emulator/spread/protocol/launches.hpp"

#include "tilevm/isa/debug_info.hpp"
#include "tilevm/isa/portable_instructions.hpp"

namespace tilevm::spread {
namespace {

WantedSteps steps_wanted_by(Observer& observer, std::uint32_t cores) {
  if (observer.debug_hooks() != nullptr || observer.interest.pauses)
    fail({}, "a debugger cannot stop a machine that is spread over the processes of `tilevm mpi`");
  WantedSteps wanted{observer.interest};
  for (std::uint32_t core = 0; core < cores; ++core)
    if (observer.next_wanted(core, 0).first != never) wanted.cores.push_back(core);
  for (Cycle from = 0; !wanted.cores.empty() && from != never;) {
    const CycleSpan span = observer.next_wanted(wanted.cores.front(), from);
    if (span.first == never) break;
    wanted.spans.push_back(span);
    from = span.end;
  }
  return wanted;
}

void visit_effect(auto& effect, const auto& visit) {
  auto& [kind, access, space, address, size, value, colour, sender, sent_at, name, cycles, begin, text] =
      effect;
  visit(kind, access, space, address, size, value, colour, sender, sent_at, name, cycles, begin, text);
}

void renumber_mix(LaunchResult& result, const Chip& chip,
                  std::uint16_t (*form_for)(std::uint16_t, const Chip&)) {
  if (!result.counts) return;
  for (const auto& [form, executions] : std::exchange(result.counts->mix, {}))
    result.counts->mix[form_for(form, chip)] = executions;
}

void shorten_paths_in(Diagnostic& diagnostic) {
  if (!diagnostic.where.file.empty()) diagnostic.where.file = shown_path(diagnostic.where.file);
  shorten_paths(diagnostic.notes);
}

}  // namespace

RunRequest request_of(const EngineOptions& options, std::uint32_t cores) {
  // Every option is named here, so that a new one stops the build until it travels too.
  const auto& [engine, max_cycles, jobs, observer, print, progress, earlier_cycles, compiles_at_once,
               orders_accesses, profile, findings, counts] = options;
  RunRequest request{{engine, max_cycles, jobs, earlier_cycles, compiles_at_once, orders_accesses, counts,
                      print != nullptr, findings != nullptr, profile != nullptr,
                      profile != nullptr ? profile->activity_offset() : 0}};
  if (observer != nullptr) request.steps = steps_wanted_by(*observer, cores);
  return request;
}

void put_step(Packer& out, const Step& step, const Chip& chip) {
  const auto& [cycle, core, thread, address, operation, effects, latency, work, awaits_result] = step;
  Operation portable = *operation;
  portable.form = portable_form(portable.form, chip);
  out.put(cycle, core, thread, address, portable, latency, work, awaits_result, effects.size());
  for (const Effect& effect : effects) visit_effect(effect, [&](const auto&... each) { out.put(each...); });
}

const Step& ReceivedStep::get(Unpacker& in, const Chip& chip) {
  in.get(step_.cycle, step_.core, step_.thread, step_.address, operation_, step_.latency, step_.work,
         step_.awaits_result);
  operation_.form = local_form(operation_.form, chip);
  effects_.resize(in.next<std::size_t>());
  for (Effect& effect : effects_) visit_effect(effect, [&](auto&... each) { in.get(each...); });
  step_.operation = &operation_;
  step_.effects = effects_;
  return step_;
}

LaunchResult portable_result(LaunchResult result, const Chip& chip) {
  renumber_mix(result, chip, portable_form);
  return result;
}

LaunchResult local_result(LaunchResult result, const Chip& chip) {
  renumber_mix(result, chip, local_form);
  if (result.fault) shorten_paths_in(*result.fault);
  shorten_paths(result.warnings);
  return result;
}

void shorten_paths(Diagnostics& diagnostics) {
  for (Diagnostic& diagnostic : diagnostics) shorten_paths_in(diagnostic);
}

}  // namespace tilevm::spread
