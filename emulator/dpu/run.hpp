#pragma once

// One launch on one DPU: everything but the order of issue, which is the engines' business.
//
// The revolver is a ring of seats that passes one seat a cycle, and issues an instruction for the tasklet in
// it. The ring never has fewer than Chip::revolver_cycles seats, which is 11 on real chips, so some may be
// vacant. A tasklet gives up its seat to wait for a DMA or a slow custom instruction, or to stop, and the
// seat goes with it if the ring can spare one. A tasklet that wakes takes the next vacant seat to come round
// or, if there is none, adds the lowest-numbered seat that the ring lacks.

#include "tilevm/emulator/dpu/dram.hpp"
#include "tilevm/emulator/dpu/state.hpp"
#include "tilevm/isa/dpu/operations.hpp"
#include "tilevm/support/bits.hpp"

namespace tilevm::ordering {
class DebugWindow;
class Speculation;
}  // namespace tilevm::ordering

namespace tilevm::dpu {

// A bit for each tasklet or seat.
using Mask = std::uint32_t;
constexpr Mask bit(std::uint32_t number) { return Mask{1} << number; }

// What an instruction leaves its tasklet doing. One that spins has failed to take a lock and jumped to
// itself. One that conflicts has found that another tasklet ran ahead through the memory that it needs.
enum class Next : std::uint8_t { continues, spins, gives_up_seat, faults, conflicts };
constexpr bool has_completed(Next next) { return next < Next::faults; }

// The tasklets that will want a seat, earliest first, and in the order they were added when equally early.
class WakeQueue {
 public:
  Cycle earliest() const { return earliest_; }

  void add(Cycle cycle, std::uint32_t tasklet) {
    std::uint32_t at = tail_++;
    for (; at != head_ && entries_[(at - 1) % capacity].cycle > cycle; --at)
      entries_[at % capacity] = entries_[(at - 1) % capacity];
    entries_[at % capacity] = {cycle, tasklet};
    earliest_ = std::min(earliest_, cycle);
  }

  std::uint32_t take() {
    Entry& first = entries_[head_++ % capacity];
    first.cycle = never;
    earliest_ = entries_[head_ % capacity].cycle;
    return first.tasklet;
  }

 private:
  struct Entry {
    Cycle cycle = never;
    std::uint32_t tasklet = 0;
  };

  static constexpr std::uint32_t capacity = 32;
  std::array<Entry, capacity> entries_;
  Cycle earliest_ = never;
  std::uint32_t head_ = 0;
  std::uint32_t tail_ = 0;
};

// What one tasklet is doing, and where its time has gone.
struct TaskletStatus {
  enum Phase : std::uint8_t { not_started, issuing, dma, spinning, stopped, phase_count };

  void enter(Phase next, Cycle cycle) {
    cycles[phase] += cycle - since;
    phase = next;
    since = cycle;
  }

  Phase phase = not_started;
  Cycle since = 0;
  std::array<Cycle, phase_count> cycles{};
  // Kept by the engine, and up to date whenever a counter is read or the launch ends.
  std::uint64_t instructions = 0;
  // The operand of its last `acquire`, `release`, `boot` or `resume`, and so what it spins on.
  std::uint32_t sync_operand = 0;
  // The address at which it last stopped.
  std::uint32_t stopped_at = 0;
};

// Why a launch must end early. It is plain data, since a fault found by running ahead may be rolled back.
struct FaultRecord {
  enum class Kind : std::uint8_t {
    load,
    store,
    dma_read,
    dma_write,
    dma_code,
    jump,
    no_instruction,
    no_tasklet,
    bound,
    unimplemented,
    custom,
    stack_overflow,
    code,
    deadlock,
    limit
  };

  Kind kind = Kind::code;
  // The address that was accessed or jumped to. A DMA has its WRAM or IRAM address here, and a stack overflow
  // the top of the stack.
  Word address = 0;
  // The bytes of an access or a DMA.
  Word size = 0;
  Word mram_address = 0;
  // The bound that a safe pointer passed.
  Word bound = 0;
  // The operand of the `fault` instruction.
  Word code = 0;
  // The tasklet that could not be started, or whose stack overflowed.
  std::uint32_t other_tasklet = 0;
  // What a custom instruction failed on.
  CustomInstruction::Inputs inputs{};
  // The tasklet that faulted, and when.
  std::uint32_t tasklet = 0;
  Cycle cycle = 0;
};

class Checker;
class LaunchTally;
class Profiler;
class StepRecorder;

// The fast engine's check that an instruction's accesses are in order. The stepper needs none.
struct OrderCheck {
  ordering::Speculation* speculation = nullptr;
  // The instruction's time, as stamps count it.
  std::uint32_t now = 0;
};

// The ring between two revolutions, which is where one engine can take over from the other.
struct Seating {
  // The seats that the ring has at the least, and at the start of a launch.
  std::uint32_t fewest_seats = 0;
  Mask ring = 0;
  Mask occupied = 0;
  // The tasklet in each occupied seat.
  std::array<std::uint32_t, max_tasklets> occupant{};
  // The cycle of the next revolution's first seat.
  Cycle cycle = 0;
};

// All that changes in a launch, apart from the DPU itself. A checkpoint holds a copy.
struct RunState {
  bool has_ended() const { return running == 0 || fault.has_value(); }

  Seating seating;
  // The tasklets that have started and not stopped, whether seated or not.
  Mask running = 0;
  Mask spinning = 0;
  // Those that another has stopped, but that still have a seat or a wake-up. Each gives its seat up at its
  // next turn.
  Mask leaving = 0;
  WakeQueue wake_queue;
  Cycle dma_free_at = 0;
  DramBank dram;
  // When the last tasklet to stop has left the pipeline.
  Cycle end = 0;
  std::array<TaskletStatus, max_tasklets> statuses;
  StackOverflows overflows;
  std::optional<FaultRecord> fault;
  // The interval has met something that the debugger must be shown, and is about to be rolled back.
  bool stops_for_debugger = false;
};

struct Run : RunState {
  // Throws Error for a launch that cannot start.
  Run(DpuState& state, const Launch& launch, const EngineOptions& engine_options, std::uint32_t core_number);

  // Executes the tasklet's next instruction, whatever it is.
  Next issue(std::uint32_t tasklet, Cycle cycle, StepRecorder* recorder, OrderCheck order = {});

  std::uint32_t wake_next() {
    const Cycle cycle = wake_queue.earliest();
    const std::uint32_t tasklet = wake_queue.take();
    statuses[tasklet].enter(TaskletStatus::issuing, cycle);
    return tasklet;
  }

  // Whether every running tasklet spins on something that only a running tasklet could change.
  bool is_deadlocked() const { return running != 0 && spinning == running && every_spin_is_blocked(); }
  bool every_spin_is_blocked() const;
  bool spins_on_lock(std::uint32_t tasklet) const;

  // Sets the performance counter's mode, and returns what the counter held.
  Word configure_counter(Word configuration, Cycle cycle);

  void report_progress(Cycle cycle) const {
    if (options.progress) options.progress(core, cycle);
  }

  LaunchResult finish();

  DpuState& dpu;
  const Executable& executable;
  const EngineOptions& options;
  // What observers call this DPU.
  std::uint32_t core;
  std::uint32_t revolver_cycles;
  // An instruction that issued from here on would end after the limit.
  Cycle first_forbidden_cycle;
  Word atomic_bit_mask;
  bool guards_stacks;
  // Whether some events need the checks that only `issue` makes, of the stacks or for a debugger.
  bool checks_events = guards_stacks;
  Word entry = 0;
  // Whether the entry is a function rather than start-up code.
  bool is_direct_call = false;
  // The fast engine clears this once a tasklet has released a lock that another was about to release. The
  // checker must see every release.
  bool may_defer_releases = options.findings == nullptr;
  // The registers to which the launch gave a value.
  std::array<Mask, max_tasklets> given_registers{};
  // Set while the fast engine profiles the launch.
  Profiler* profiler = nullptr;
  // Set while the fast engine runs an interval for a debugger.
  ordering::DebugWindow* debug_window = nullptr;
  // Null without --check.
  Checker* checker = nullptr;
  // Null unless the launch is counted.
  LaunchTally* tally = nullptr;
};

// Turns the ring one cycle at a time, for that many revolutions or until the launch has ended.
void step(Run& run, std::uint32_t revolutions, StepRecorder* recorder = nullptr, OrderCheck order = {});

// The engines.
void run_stepper(Run& run);
void run_fast(Run& run);

}  // namespace tilevm::dpu
