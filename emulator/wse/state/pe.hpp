#pragma once

// The state of one PE. It is plain data, like all that lies in an arena.

#include "tilevm/emulator/wse/state/checks.hpp"
#include "tilevm/emulator/wse/state/code.hpp"
#include "tilevm/emulator/wse/state/router.hpp"
#include "tilevm/emulator/wse/state/sparse_words.hpp"
#include "tilevm/emulator/wse/state/stream.hpp"
#include "tilevm/isa/wse/operations.hpp"

namespace tilevm::wse {

class OriginLog;

// The state of the task scheduler. The fields from `activated` to `served` have a bit for each task id.
struct TaskState {
  bool operator==(const TaskState&) const = default;

  std::uint64_t activated = 0;
  std::uint64_t blocked = 0;
  std::uint64_t bound = 0;
  // The data tasks.
  std::uint64_t take_data = 0;
  // The ids that are bound, or were ever blocked or unblocked. Wavelets start a task only through one of
  // these.
  std::uint64_t take_wavelets = 0;
  // The tasks that have had their turn since the PE was last idle.
  std::uint64_t served = 0;
  // What task 29, the teardown task, has to do: a bit for each colour, then one for each queue.
  std::uint64_t handlers_due = 0;
  // A bit for each of tasks 0 to 31.
  std::uint32_t high_priority = 0;
  // A bit for each colour whose teardown handler has not yet run.
  std::uint32_t torn_down = 0;
  // The command stream is blocked, so the PE takes no further call.
  bool in_host_call = false;
  // Like `served`, for the host's calls.
  bool host_served = false;
  // HostCall::return_unblocks of the call that is running.
  bool return_unblocks_host = false;
};

// The scheduler with its tables.
struct Tasks : TaskState {
  // How many of the host's calls the PE has taken.
  std::uint32_t calls_taken = 0;
  // The address of each local or data task.
  std::array<std::uint16_t, task_count> entries{};
  // The addresses of control tasks by their ids, then from `first_handler` on those of the handlers in the
  // order of `handlers_due`.
  SparseWords other_entries;

  static constexpr std::uint32_t first_handler = task_count * queue_count;
};

struct Queues {
  static constexpr std::uint8_t no_colour = 31;
  static constexpr std::uint8_t no_queue = 0xff;

  Queues() {
    colours.fill(no_colour);
    input_of.fill(no_queue);
  }
  bool operator==(const Queues&) const = default;

  // The queues that a flush has found empty: a bit for each input queue, then each output queue.
  std::uint16_t flushed = 0;
  // A bit for each input queue that takes what its colour's filter would drop.
  std::uint8_t unfiltered = 0;
  // The colour of each input queue, then of each output queue.
  std::array<std::uint8_t, 2 * std::size_t{queue_count}> colours;
  // For each input queue of a WSE-3, the table in which its control wavelets' task ids are looked up.
  std::array<std::uint8_t, queue_count> control_tables{};
  // The input queue of each colour.
  std::array<std::uint8_t, colour_count> input_of;
};

// The configuration registers that belong to no router, queue or task.
struct Settings {
  bool timestamp_runs = false;
  std::uint8_t half_format = 0;
  std::uint8_t active_prng = 0;
  // What control_transform XORs into the task id of a control wavelet that it sends.
  std::uint8_t control_mask = 0;
  // For the next message: its receiver's x, and above that its y.
  Word message_header = 0;
  std::array<std::uint32_t, 4> prngs{0xdeadbeef, 0xdeadbeef, 0xdeadbeef, 0xdeadbeef};
  // The timestamp counter or, while it runs, how far it is ahead of the wafer's cycle.
  std::uint64_t timestamp = 0;
  // The registers that control nothing, and only keep what is written.
  SparseWords plain_registers;
};

// What every tick touches comes first, in two cache lines. A field that steers the PE's streams, tasks or
// router, here or in a Lane, must also be in its ControlState (memo/control_state.hpp).
struct alignas(64) Pe {
  // `streaming` is a main thread inside a synchronous operation on the fabric or a FIFO. An `absent` PE has
  // no program.
  enum class State : std::uint8_t { idle, running, streaming, halted, absent };

  // The next cycle in which something may happen here.
  Cycle wake = 0;
  // When the main thread goes on. It is ahead of the wafer's cycle after running ahead.
  Cycle ready_at = 0;
  // The streams under way, highest rank first and, within one rank, the least recently served first.
  ArenaVector<Stream*> streams;
  // The cycles in which the main thread's vector operation holds the datapath.
  Cycle vector_until = 0, vector_from = 0;
  // The first `resident` bytes of its memory. The rest is zeros until Fabric::make_resident is called.
  std::uint8_t* memory = nullptr;

  std::uint16_t resident = 0;
  std::uint16_t x = 0, y = 0;
  std::uint16_t pc = 0;
  State state = State::absent;
  // A bit for each floating-point exception that is a fault.
  std::uint8_t unmasked_exceptions = 0;
  std::uint8_t blocked_microthreads = 0;
  // The main thread's priority against microthreads, from 0 to 3, as its configuration register has it.
  std::uint8_t main_priority = 0;
  // The queues that are to raise task 29 once they are empty, as in Queues::flushed.
  std::uint16_t flushing = 0;
  // Something has happened that may let the idle PE start a task.
  bool may_have_task = true;
  // The PE is in the scheduler's list for a long run ahead.
  bool awaits_long_run = false;
  Router router;

  // Null on a PE that only routes.
  const Code* code = nullptr;
  // What `peconst` reads.
  std::span<const std::uint32_t> constants;
  // Two words of check::CheckRegister follow the PE's own.
  std::array<Word, reg::count + 2> registers{};
  // Where the latest task began.
  std::uint16_t task_entry = 0;
  // What v.options and v.index have set for the next operation.
  std::uint32_t next_options = 0;
  std::uint16_t next_index = 0;
  // What v.result reads.
  bool vector_result = true;
  // How long the main thread has waited for a microthread to come free.
  std::uint8_t microthread_wait = 0;
  // A bit for each WarningKind already given.
  std::uint16_t warned = 0;
  // The compiler's own dest, src0 and src1, and then the numbered DSRs that programs name.
  std::array<Dsr, dsr_files> scratch_dsrs;
  ArenaVector<Dsr> named_dsrs;
  Settings settings;
  Queues queues;
  Tasks tasks;
  // What the PE has printed since its last newline.
  ArenaVector<char> unfinished_line;
  ArenaVector<OriginLog*> origin_logs;
  // Null until `checks_of` is called.
  PeChecks* checks = nullptr;
  // Null until `counts_of` is called. pe/counting.hpp says what they hold.
  CoreStatistics* counts = nullptr;

  HalfFormat half_format() const { return HalfFormat::numbered(settings.half_format); }
  bool is_blocked(const Stream& stream) const {
    // Thread 0 is the main thread, which is never blocked.
    const unsigned blocked_threads = unsigned{blocked_microthreads} << 1;
    return (blocked_threads >> stream.thread & 1) != 0;
  }

  // Null for a named DSR that has never been used.
  Dsr* find_dsr(unsigned number) {
    if (number < dsr_files) return &scratch_dsrs[number];
    return number - dsr_files < named_dsrs.size() ? &named_dsrs[number - dsr_files] : nullptr;
  }

  Dsr& dsr(unsigned number, Arena& arena) {
    if (find_dsr(number) == nullptr) named_dsrs.grow_to(number - dsr_files + 1, arena);
    return *find_dsr(number);
  }
};

// The registers that a task may expect to have a value: its arguments in r0 to r7, and two for its stack.
inline constexpr Word registers_of_task = 0xff | 1U << reg::stack_pointer | 1U << reg::return_address;
// The mask of the registers that have undefined bits, for --check.
inline constexpr std::size_t undefined_registers = reg::count;

inline PeChecks& checks_of(Pe& pe, Arena& arena) {
  if (pe.checks == nullptr) [[unlikely]] {
    pe.checks = arena.make<PeChecks>();
    pe.registers[undefined_registers] = ((1U << reg::general_count) - 1) & ~registers_of_task;
  }
  return *pe.checks;
}

inline CoreStatistics& counts_of(Pe& pe, Arena& arena) {
  if (pe.counts == nullptr) [[unlikely]]
    pe.counts = arena.make<CoreStatistics>();
  return *pe.counts;
}

// Whether a stream may change the bytes, or reads those that the main thread is `writing`. The order of the
// accesses then matters, so the main thread cannot make its own ahead of its cycle.
inline bool is_contested(const Pe& pe, Span bytes, bool writing) {
  for (const auto& stream : pe.streams) {
    if (!stream->footprint.overlaps(bytes)) continue;
    for (const Span written : stream->written)
      if (written.overlaps(bytes)) return true;
    for (const Span read : stream->read)
      if (writing && read.overlaps(bytes)) return true;
  }
  return false;
}

}  // namespace tilevm::wse
