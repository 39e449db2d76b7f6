#pragma once

// Moves runs of wavelets in batches. While long transfers are under way, and no task is, the fabric soon
// reaches a steady state: one period later every buffer is as full as it was, and every arbiter back where it
// stood. Payloads decide nothing, so the period repeats until a transfer ends or a task is due. The batcher
// watches one period, and then does many at once: each route is a delay line, and each operation a vector
// kernel.
//
// On a spread wafer, all regions batch together or none does. Each traces and runs its own part of a route,
// and hands the rest to its neighbour.

#include "tilevm/emulator/wse/engine/boundaries.hpp"
#include "tilevm/emulator/wse/engine/selected_pes.hpp"
#include "tilevm/emulator/wse/profile/profiler.hpp"

namespace tilevm::wse {

class Batcher {
 public:
  Batcher(Fabric& fabric, std::vector<JobResults>& results, std::span<const Boundary> boundaries)
      : fabric_(fabric), results_(results), boundaries_(boundaries) {}

  // Call these two functions when every tick before `now` has run, and no later one has. Both are collective.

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

  // Where a flow begins in this region: at the ramp of a stream that only sends, or at a boundary.
  struct Source {
    Pe* pe;
    unsigned colour;
    unsigned side;
    // How many wavelets come in a period.
    std::uint64_t elements;
    // Null at a boundary.
    const Transfer* transfer = nullptr;
  };

  // A flow as one region hands it to the next.
  struct Handover {
    std::uint32_t x = 0;
    std::uint32_t colour = 0;
    std::uint64_t elements = 0;
  };

  // What one region or all of them think of watching a period.
  struct Outlook {
    std::uint64_t hops = 0;
    // How many PEs were looked at.
    std::uint32_t scanned = 0;
    bool is_blocked = false;
    bool sends = false;
    bool has_shallow_queue = false;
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
  void scan_pes(Cycle now, Outlook& outlook);
  bool is_promising(Cycle now);
  void record_timing(Cycle now, std::vector<std::uint64_t>& timing) const;
  bool find_sources();
  bool trace_flows(bool may_batch, std::uint64_t hops);
  bool trace_flow(const Source& source, std::uint64_t& hops);
  void exchange_handovers();
  std::uint32_t process_beyond(unsigned side) const;
  Transfer* reader_of(const Pe& pe, const Pipe* pipe);
  std::uint64_t periods_possible(Cycle now, Cycle until) const;
  void move(const Transfer& transfer, std::uint64_t periods, Word* input, Word* output) const;
  void start_flow(const Source& source, std::uint64_t periods, Word* output) const;
  void run_flows(std::uint64_t periods);

  Fabric& fabric_;
  std::vector<JobResults>& results_;
  std::span<const Boundary> boundaries_;

  // These three space out the tries, which must cost little beside the ticks in a program that never reaches
  // a steady state.
  Cycle next_try_ = 0;
  Cycle backoff_ = 0;
  std::uint64_t hops_for_next_try_ = 0;
  // The hops of the other regions, when they were last asked.
  std::uint64_t hops_elsewhere_ = 0;
  // The index of the PE that last prevented a batch. It is likely to do so again, so the next scan starts
  // there.
  std::uint32_t last_blocker_ = 0;

  const SelectedPes* selected_ = nullptr;
  Profiler* profiler_ = nullptr;
  Cycle period_ = 0;
  Totals totals_before_;
  std::vector<std::uint64_t> timing_before_, timing_after_;
  // The streams under way, in the order of their PEs.
  std::vector<Transfer> transfers_;
  // `stages_` has each source's tree of pipes, depth first. A source at a boundary comes after all those that
  // were known when its neighbour traced the flow, so no two regions wait for each other's payloads.
  std::vector<Source> sources_;
  std::vector<Stage> stages_;
  // By side, the traced flows that the neighbouring region does not yet know of.
  std::array<std::vector<Handover>, side_count> handovers_;
};

}  // namespace tilevm::wse
