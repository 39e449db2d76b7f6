#pragma once

// Takes a wafer back in time. By the time that the fast engine finds a fault, other PEs have gone past its
// cycle. Undo logs would slow every run, so the history keeps a checkpoint and a journal of what the host has
// done since, and runs the wafer again from there, which gives the same result.
//
// The first checkpoint is the image itself, and costs nothing. A later one is taken when it costs about a
// hundredth of the time that has been run since the last, or when the journal has grown to twice its size.
//
// The host's clock thus decides when checkpoints are taken. That only limits how far PEs run ahead and where
// a replay starts, and so changes no memory, message or count of cycles. RunResult::batched_cycles alone may
// differ.
//
// Each region of a spread wafer keeps a checkpoint and a journal of its own. A region cannot replay a run
// without its neighbours, so all take their checkpoints in the same epoch, record the same runs, and go back
// together. Of the public functions, only `perform` is not collective.

#include <chrono>

#include "tilevm/emulator/wse/host/host_action.hpp"

namespace tilevm::wse {

class History {
 public:
  History(Simulation& simulation, WaferOptions options) : simulation_(simulation), options_(options) {}

  // Records the action and applies it. No PE may be ahead.
  std::span<const std::uint32_t> perform(const HostAction& action, ByteView data = {});

  // A debugger has changed the wafer in the middle of a cycle, which no replay would repeat. The next epoch
  // therefore begins with a checkpoint.
  void note_change() { is_outdated_ = true; }

  // Call before a run, and again before each of its epochs. The latter returns the horizon that PEs must keep
  // to for a checkpoint to become possible, or `never`.
  void begin_run(const EngineOptions& options);
  Cycle begin_epoch();

  // Enters the runs since the host's last action in the journal. No PE may be ahead. A spread wafer must call
  // this after each run, and any other leaves it to `perform`.
  void record_runs();

  // Goes back to a cycle of the latest run, at or after its latest `begin_epoch`, and leaves no PE ahead.
  void rewind(Cycle cycle);

 private:
  void record(const HostAction& action, ByteView data);
  bool is_checkpoint_due();
  void take_checkpoint();
  void replay_run(Cycle end);

  Simulation& simulation_;
  WaferOptions options_;
  // The options of the latest run, without what observes it.
  EngineOptions replay_options_;

  // The checkpoint, unless that is the image, and then the journal.
  Spool spool_;
  std::uint64_t checkpoint_size_ = 0;
  // The wafer has run since the journal's last entry.
  bool has_run_ = false;
  bool is_outdated_ = false;

  std::chrono::steady_clock::time_point epoch_began_;
  // The host's time in runs since the last checkpoint.
  std::chrono::duration<double> time_run_{};
  // Simulation::state_size when it was last asked.
  std::uint64_t state_size_ = 0;
  // How often a checkpoint could have been taken since the last, for WaferOptions::checkpoint_period.
  std::uint32_t chances_ = 0;
};

}  // namespace tilevm::wse
