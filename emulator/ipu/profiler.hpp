#pragma once

// Profiles one tile on the fast engine, by the rules of profile/attribution.hpp. Contexts leave jump logs,
// which are counted at each cut (fast.cpp) and dropped at a roll-back.
//
// Lines are defined in profile/jump_log.hpp, and cells in slot_table.hpp. A *round* is six cycles, one for
// each worker, and a *gap* is a run of cycles in which no context issues or works.
//
// The cycles in which a context issues or works follow from its own log. A gap goes to the previous
// instruction of the next context to issue. Cycles are counted a *chunk* at a time. In a *steady* chunk the
// same workers issue in every round, so each has one fixed gap for all its instructions. In any other, the
// slots are laid out and gone through in order.

#include "tilevm/emulator/ipu/context.hpp"
#include "tilevm/emulator/ipu/slot_table.hpp"
#include "tilevm/emulator/profile/call_stack.hpp"
#include "tilevm/emulator/profile/collector.hpp"

namespace tilevm::ipu {

class TileProfiler {
 public:
  TileProfiler(profile::Collector& collector, std::uint32_t core, const Code& code, const SlotTable& table);

  // Call these two round a worker's run ahead.
  void before_run(const Context& worker, jit::Environment& environment);
  void after_run(const Context& worker, const jit::Environment& environment);
  // Notes a group that the engine has issued itself. It began `begun` operations, which matters at a fault.
  void issued(const Context& context, Word pc, Cycle cycle, unsigned begun);

  // The logs are long enough that the engine should make a cut.
  bool is_full() const;
  // The times of later runs count from this cut.
  void commit(Cycle cut);
  void roll_back();
  // Call after the last commit.
  void finish();

 private:
  static constexpr std::uint32_t context_count = most_workers + 1;
  static constexpr std::uint32_t no_cell = UINT32_MAX;
  // The most rounds in one chunk.
  static constexpr std::uint32_t chunk_rounds = 512;

  // How far a context's log has been counted.
  struct Cursor {
    // The entry that ends the present line.
    std::size_t entry = 0;
    // The line's first uncounted cell, and its cycle. It may be just past the line's end.
    std::uint32_t cell = 0;
    Cycle cycle = 0;
    // When the line, or its present lap, began, in the log's time.
    std::uint32_t line_start = 0;
    // The line's call path.
    profile::PathOffsets offsets;
  };

  // What one context did in a chunk of cycles.
  struct ChunkCount {
    Cursor after;
    std::uint32_t cells = 0;
    // Whether any of the cells is a later slot of a long instruction.
    bool works = false;
  };
  using ChunkCounts = std::array<ChunkCount, context_count>;

  // The group that faulted. No log has it, since only `begun` of its operations count.
  struct FaultingGroup {
    std::uint32_t context = 0;
    std::uint32_t site = 0;
    Cycle cycle = 0;
    unsigned begun = 0;
  };

  // The cycles between two cells of a line.
  Cycle stride_of(std::uint32_t context) const { return context == supervisor_id ? 1 : round_; }
  // How many of a line's cells fit into these cycles.
  Cycle turns_in(std::uint32_t context, Cycle first, Cycle end) const {
    return first < end ? (end - first - 1) / stride_of(context) + 1 : 0;
  }
  void reset_logs();
  bool has_started(std::uint32_t context) const { return cursors_[context].cycle != 0; }
  Cycle next_cycle_of(std::uint32_t context) const;
  profile::Issued issue_of(std::uint32_t context, std::uint32_t cell, Cycle cycle) const;
  // The counter of the instruction that the last counted cell belongs to.
  std::uint32_t last_counter_of(const Cursor& cursor) const {
    return table_[cursor.cell - 1].last_site + cursor.offsets.counter;
  }
  void follow_calls(std::uint32_t context);
  void count_second_half(std::uint32_t counter);
  template <bool has_gap>
  ChunkCount count_cells(std::uint32_t context, Cycle end, Cycle gap);
  void each_line(std::uint32_t context, Cycle end, auto visit) const;
  void charge_gaps_in_order(const ChunkCounts& counted, Cycle end);
  void count_chunk(Cycle end);
  Cycle end_of_chunk(Cycle end) const;

  const Code& code_;
  std::uint32_t round_ = as_ipu(*code_.program().chip).workers;
  const SlotTable& table_;
  profile::Collector::Lease counters_;
  profile::CodeCounts& counts_;
  profile::CycleAttribution& attribution_;
  std::array<Cursor, context_count> cursors_;
  std::array<profile::CallStack, context_count> stacks_;
  // The cycle from which the logs' times count.
  Cycle epoch_ = 0;
  std::optional<FaultingGroup> fault_;
  // Cycles before this one have been counted.
  Cycle counted_until_ = 0;
  // The cycles since the last issue in which nothing worked.
  Cycle gap_ = 0;
  // The counted cycles in which a context issued or worked.
  std::uint64_t busy_ = 0;
};

}  // namespace tilevm::ipu
