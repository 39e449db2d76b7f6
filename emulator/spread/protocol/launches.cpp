#include "tilevm/emulator/spread/protocol/launches.hpp"

#include "tilevm/isa/debug_info.hpp"
#include "tilevm/isa/portable_instructions.hpp"

namespace tilevm::spread {
namespace {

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
  if (is_debugger(observer))
    fail({}, "a debugger cannot stop a machine that is spread over the processes of `tilevm mpi`");
  if (observer != nullptr) request.steps = steps_wanted_by(*observer, cores);
  return request;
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
