#pragma once

// Profiles one DPU on the fast engine, by the rules of profile/attribution.hpp. An interval of the engine
// (fast.cpp) may be rolled back, so it is only recorded while it runs, and is counted when it commits. Its
// record has a jump log for each seat (profile/jump_log.hpp), each seat's spins, and the changes of the
// seating.
//
// run.hpp explains seats, revolver.hpp turns and revolutions, and run_ahead.hpp events. A *site* is an
// instruction's index in the code. The record holds sites, which become counters (profile/call_tree.hpp) as
// it is counted.
//
// A seat's *gap* is the number of vacant seats that pass just before its turn. Nothing issues in those
// cycles, so they are charged to the tasklet's previous instruction, as time in the pipeline. Gaps change
// only with the seating, so a stretch of a seat's log can be counted in one go, with one gap for all its
// instructions.

#include "tilevm/emulator/dpu/revolver.hpp"
#include "tilevm/emulator/profile/call_stack.hpp"
#include "tilevm/emulator/profile/collector.hpp"

namespace tilevm::dpu {

// Whether a tasklet can wait by repeating this instruction (profile::Issued::can_spin).
bool can_spin(const Operation& op);

// Moves the counts of ranges of instructions to the sites.
void add_ranges(profile::CodeCounts& code);

class Profiler {
 public:
  explicit Profiler(const Run& run);

  // Counts an instruction that the stepper has completed. Within an interval, it is held until the commit.
  void stepped(std::uint32_t tasklet, Word pc, Cycle cycle);

  void begin_interval();
  // Whether the logs are long enough that the interval should end.
  bool is_full() const;
  // These two end the interval: one counts its record, and the other drops it.
  void commit();
  void roll_back();

  // The rest is for RunAhead. A *run* takes one tasklet through the JIT's code to its next event. Events need
  // no calls of their own, as each lies between two runs.

  // A tasklet that woke in this cycle has just been given a seat.
  void seated(Turn first, Cycle cycle);
  // The tasklet of this turn is about to give up its seat.
  void vacates(Turn last, const Revolver& revolver);
  // The tasklet of this turn is about to run from `pc`.
  void before_run(Turn first, Word pc, jit::Environment& environment);
  // The run that began at `first` has stopped at the tasklet's next event.
  void after_run(Turn first, const jit::Progress& progress, const jit::Environment& environment);
  // Every tasklet has completed this many revolutions, and the stepper takes over.
  void end_run_ahead(std::uint32_t revolutions, const Revolver& revolver);

 private:
  // A seat's latest event, which is the first instruction that its log does not yet cover.
  struct Event {
    std::uint32_t site = 0;
    std::uint32_t revolution = 0;
    // Whether the tasklet's previous instruction was this same one, which may make it a spin.
    bool is_repeat = false;
  };

  // An instruction that issues again and again while its tasklet waits. The jump log has only its first
  // issue. This record stands for the rest, one in each revolution from `begin` up to `end`.
  struct Spin {
    std::uint32_t site = 0;
    std::uint32_t begin = 0;
    std::uint32_t end = 0;
    // Whether the issue in the log also repeated the instruction before it, and so counts as spinning.
    bool is_repeat = false;
  };

  // A tasklet takes a seat or gives it up. The kind `ended` marks the end of running ahead, for all seats.
  struct Change {
    enum class Kind : std::uint8_t { seated, stopped, began_dma, awaits_result, ended };

    // The first cycle in which the change holds.
    Cycle cycle = 0;
    // The tasklet's first or last turn in the seat.
    Turn turn = 0;
    // Where a tasklet that is seated begins.
    std::uint32_t site = 0;
    std::uint8_t tasklet = 0;
    Kind kind = Kind::seated;
  };

  class IntervalCounter;

  std::uint32_t site_of(Word pc) const { return std::min(pc - code_base_, end_site_); }
  profile::CountSink sink() { return {counts_.sites.data(), counters_->activity}; }
  void count_step(profile::Issued step);
  void clear_record();
  Change& note_change(Change::Kind kind, Turn turn, Cycle cycle);
  Cycle take_dma_cycles(Cycle cycle);
  void note_spin(std::uint32_t seat, std::uint32_t revolution);
  void close_log(std::uint32_t seat, std::uint32_t revolution);

  const Run& run_;
  // This host thread's counters, and among them the counts of this program.
  profile::Collector::Lease counters_;
  profile::CodeCounts& counts_;
  profile::CoreAccount& account_;
  std::array<profile::CallStack, max_tasklets> stacks_;
  Word code_base_;
  // The site beyond the code, which stands for the host's return address.
  std::uint32_t end_site_;
  // Run::dma_free_at as it was after the last transfer that the profiler has seen.
  Cycle dma_free_at_ = 0;

  // The record of the interval under way.
  bool is_in_interval_ = false;
  Seating first_seating_;
  Cycle dma_cycles_ = 0;
  std::array<Event, max_tasklets> events_;
  std::array<std::vector<Spin>, max_tasklets> spins_;
  std::vector<Change> changes_;
  // The instructions that the stepper issued at the end of the interval.
  std::vector<profile::Issued> steps_;
};

}  // namespace tilevm::dpu
