#pragma once

// What travels for a launch. The host's callbacks cannot, so a RunRequest says which ones it has, and the
// serving process sends an Event in place of each call. Cores have their numbers in the whole machine.

#include "tilevm/emulator/check/packed_finding.hpp"
#include "tilevm/emulator/counts.hpp"
#include "tilevm/emulator/profile/record.hpp"
#include "tilevm/emulator/remote_steps.hpp"

namespace tilevm::spread {

// The plain values of EngineOptions, and which of its callbacks are set.
struct RunSettings {
  Engine engine = Engine::fast;
  std::uint64_t max_cycles = UINT64_MAX;
  unsigned jobs = 0;
  std::uint64_t earlier_cycles = 0;
  bool compiles_at_once = false;
  bool orders_accesses = true;
  bool counts = false;
  bool prints = false;
  bool checks = false;
  bool profiles = false;
  // Collector::activity_offset.
  Cycle activity_offset = 0;
};

struct RunRequest {
  RunSettings settings;
  std::optional<WantedSteps> steps;
};

// Throws Error for a debugger's observer.
RunRequest request_of(const EngineOptions& options, std::uint32_t cores);

// What follows each kind of event. The last three are questions. A question ends its frame, and the host
// answers it with a frame that holds a bool.
enum class Event : std::uint8_t {
  // The core and the cycle.
  progress,
  // The machine's cycle and the text.
  print,
  // The check::Finding.
  finding,
  // The core.
  end_core,
  // What put_step writes.
  step,
  // The core and the cycle, for Observer::wants_more.
  wants_more,
  // Nothing: this stands for a wafer's Goal::interrupted.
  is_interrupted,
  // Nothing: this keeps steps from piling up faster than the host takes them.
  is_ready,
};

// A result has portable forms and whole paths while it travels.
LaunchResult portable_result(LaunchResult result, const Chip& chip);
LaunchResult local_result(LaunchResult result, const Chip& chip);
void shorten_paths(Diagnostics& diagnostics);

}  // namespace tilevm::spread

namespace tilevm {

template <>
inline constexpr std::size_t packed_members<SourceLocation> = 4;
template <>
inline constexpr std::size_t packed_members<Diagnostic> = 5;
template <>
inline constexpr std::size_t packed_members<RegisterValue> = 2;
template <>
inline constexpr std::size_t packed_members<Launch> = 4;
template <>
inline constexpr std::size_t packed_members<Statistics> = 3;
template <>
inline constexpr std::size_t packed_members<Counts> = 4;
template <>
inline constexpr std::size_t packed_members<LaunchResult> = 5;
template <>
inline constexpr std::size_t packed_members<spread::RunRequest> = 2;

}  // namespace tilevm
