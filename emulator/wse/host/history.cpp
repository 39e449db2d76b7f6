#include "tilevm/emulator/wse/host/history.hpp"

#include "tilevm/emulator/wse/profile/profiler.hpp"

namespace tilevm::wse {
namespace {

// A checkpoint is written at about a gigabyte a second, so this rate takes a hundredth of the time.
constexpr double checkpoint_bytes_per_second = 10e6;
// A smaller wafer counts as this large, so that it is not saved more often than every second or two.
constexpr std::uint64_t least_state_size = 16 << 20;

}  // namespace

void History::record(const HostAction& action, ByteView data) {
  spool_.append_value(action);
  spool_.append_value(data.size());
  spool_.append(data);
}

void History::record_runs() {
  if (!std::exchange(has_run_, false)) return;
  const auto kind = simulation_.is_quiet() ? HostAction::Kind::run_until_quiet : HostAction::Kind::run;
  record({.kind = kind, .end_cycle = simulation_.now()}, {});
}

std::span<const std::uint32_t> History::perform(const HostAction& action, ByteView data) {
  record_runs();
  if (!simulation_.fabric().regions.is_spread() && is_checkpoint_due()) take_checkpoint();
  record(action, data);
  return apply(action, data, simulation_);
}

void History::begin_run(const EngineOptions& options) {
  replay_options_ = {.engine = options.engine == Engine::fast ? Engine::fast : Engine::interpreter,
                     .jobs = options.jobs,
                     .compiles_at_once = options.compiles_at_once};
  has_run_ = true;
  epoch_began_ = std::chrono::steady_clock::now();
}

Cycle History::begin_epoch() {
  const auto now = std::chrono::steady_clock::now();
  time_run_ += now - std::exchange(epoch_began_, now);
  if (!simulation_.fabric().regions.any(is_checkpoint_due())) return never;
  if (simulation_.frontier() > simulation_.now()) return simulation_.frontier();
  take_checkpoint();
  epoch_began_ = std::chrono::steady_clock::now();
  return never;
}

bool History::is_checkpoint_due() {
  if (is_outdated_) return true;
  if (options_.checkpoint_period != 0) return ++chances_ >= options_.checkpoint_period;
  // The largest checkpoint, in bytes, that the time run and the journal's growth would justify.
  const std::uint64_t affordable =
      static_cast<std::uint64_t>(time_run_.count() * checkpoint_bytes_per_second) +
      (spool_.size() - checkpoint_size_) / 2;
  // Measuring the state visits every PE, and the state seldom shrinks.
  if (affordable < std::max(state_size_, least_state_size)) return false;
  state_size_ = simulation_.state_size();
  return affordable >= state_size_;
}

void History::take_checkpoint() {
  spool_.clear();
  simulation_.save(spool_);
  if (Profiler* profiler = simulation_.profiler()) profiler->save(simulation_.now());
  checkpoint_size_ = spool_.size();
  time_run_ = {};
  chances_ = 0;
  is_outdated_ = false;
}

// An `end` of `never` runs until the wafer is quiet. Printed lines and warnings are dropped, since the host
// has had them.
void History::replay_run(Cycle end) {
  while (simulation_.now() < end && !simulation_.is_quiet()) {
    simulation_.run_fast(std::min(simulation_.now() + simulation_.epoch(), end), end, replay_options_);
    simulation_.take(&JobResults::lines, never);
    simulation_.take(&JobResults::warnings, never);
  }
}

void History::rewind(Cycle cycle) {
  // The profile has counted what is replayed, up to where it was saved.
  Profiler* profiler = simulation_.profiler();
  simulation_.set_profiler(nullptr);
  Spool::Reader reader(spool_);
  if (checkpoint_size_ != 0)
    simulation_.restore(reader);
  else
    simulation_.reload();
  simulation_.take(&JobResults::lines, never);
  simulation_.take(&JobResults::warnings, never);

  for (Bytes data; !reader.at_end();) {
    const auto action = reader.read<HostAction>();
    data.resize(reader.read<std::size_t>());
    reader.read(data);
    if (action.kind == HostAction::Kind::run || action.kind == HostAction::Kind::run_until_quiet) {
      replay_run(action.kind == HostAction::Kind::run ? action.end_cycle : never);
      simulation_.rest_at(action.end_cycle);
    } else {
      apply(action, data, simulation_);
    }
  }
  if (profiler != nullptr) {
    replay_run(profiler->saved_at());
    simulation_.rest_at(profiler->saved_at());
    profiler->restore();
    simulation_.set_profiler(profiler);
  }
  replay_run(cycle);
  simulation_.rest_at(cycle);
}

}  // namespace tilevm::wse
