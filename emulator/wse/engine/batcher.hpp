#pragma once

// Moves runs of wavelets in batches. While long transfers are under way, and no task is, the fabric soon
// reaches a steady state: one period later every buffer is as full as it was, and every arbiter back where it
// stood. Payloads decide nothing, so the period repeats until a transfer ends or a task is due. The batcher
// watches one period, and then does many at once: each route is a delay line, and each operation a vector
// kernel.

#include "tilevm/emulator/wse/engine/selected_pes.hpp"
#include "tilevm/emulator/wse/profile/profiler.hpp"

namespace tilevm::wse {

class Batcher {
 public:
  Batcher(Fabric& fabric, std::vector<JobResults>& results) : fabric_(fabric), results_(results) {}

  // Call these two functions when every tick before `now` has run, and no later one has.

  // Starts watching if that looks worthwhile, and returns when to call `repeat_period`; otherwise `never`.
  // The streams of `selected` PEs are not batched.
  Cycle watch_period(Cycle now, Cycle until, const SelectedPes* selected, Profiler* profiler);
  // Returns the cycle that the fabric has been brought to, which is `now` unless it was in a steady state.
  Cycle repeat_period(Cycle now, Cycle until);

 private:
  struct Transfer {
    Pe* pe;
    Stream* stream;
    // Stream::done at the start of the watched period.
    std::uint64_t done_before;
    // How many elements the stream moves in a period.
    std::uint64_t elements = 0;
  };

  // A flow is all the wavelets of one sending stream, and a stage is a pipe that they pass through. A stage
  // is fed by the nearest earlier entry of `stages_` with a smaller depth.
  struct Stage {
    Pipe* pipe;
    std::uint32_t depth;
    // The stream that reads the pipe, if that is a delivery pipe.
    Transfer* reader = nullptr;
    // The lane that the pipe feeds, if that sends off the rectangle's edge.
    Lane* edge_lane = nullptr;
    // Null unless the fabric tracks where wavelets come from.
    OriginLog* origins = nullptr;
    // The PE that takes from the pipe, and the sides to which its router passes the wavelets on.
    Pe* pe = nullptr;
    Sides exits = 0;
  };

  struct Totals {
    std::uint64_t hops = 0;
    std::uint64_t task_cycles = 0;
  };

  Totals totals() const;
  bool is_promising(Cycle now);
  void record_timing(Cycle now, std::vector<std::uint64_t>& timing) const;
  bool find_flows(std::uint64_t hops);
  bool trace_flow(const Transfer& source, std::uint64_t& hops);
  Transfer* reader_of(const Pe& pe, const Pipe* pipe);
  std::uint64_t periods_possible(Cycle now, Cycle until) const;
  void move(const Transfer& transfer, std::uint64_t periods, Word* input, Word* output) const;
  void run_flows(std::uint64_t periods);

  Fabric& fabric_;
  std::vector<JobResults>& results_;

  // These three space out the tries, which must cost little beside the ticks in a program that never reaches
  // a steady state.
  Cycle next_try_ = 0;
  Cycle backoff_ = 0;
  std::uint64_t hops_for_next_try_ = 0;
  // The PE that last prevented a batch. It is likely to do so again, so the next scan starts there.
  std::uint32_t last_blocker_ = 0;

  const SelectedPes* selected_ = nullptr;
  Profiler* profiler_ = nullptr;
  Cycle period_ = 0;
  Totals totals_before_;
  std::vector<std::uint64_t> timing_before_, timing_after_;
  // The streams under way, in the order of their PEs.
  std::vector<Transfer> transfers_;
  // The streams that only send, each followed in `stages_` by its tree of pipes, depth first.
  std::vector<const Transfer*> sources_;
  std::vector<Stage> stages_;
};

}  // namespace tilevm::wse
