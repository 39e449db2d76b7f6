#include "tilevm/emulator/wse/engine/memo_budget.hpp"

namespace tilevm::wse {
namespace {

// All amounts are about so many of the host's instructions.

// What the ordinary schedule spends on an average tick, a move, the start and the end of a stream, and
// getting to a main thread that then runs.
constexpr std::int64_t ordinary_tick = 340;
constexpr std::int64_t ordinary_move = 160;
constexpr std::int64_t ordinary_stream = 1500;
constexpr std::int64_t ordinary_main_tick = 750;

// What memoising spends on each thing that MemoWork counts.
constexpr std::int64_t tick_cost = 90;
constexpr std::int64_t effect_tick_cost = 300;
constexpr std::int64_t unusual_tick_cost = 250;
constexpr std::int64_t full_tick_cost = 9000;
constexpr std::int64_t payment_cost = 170;
constexpr std::int64_t block_cost = 25;
// With host threads, the ordinary schedule would share long runs ahead among them more evenly.
constexpr std::int64_t long_run_cycle_cost = 1;
// And on a cycle, a cycle in which regions meet, packing and unpacking a PE, and making room for that.
constexpr std::int64_t cycle_cost = 400;
constexpr std::int64_t meeting_cost = 10'000;
constexpr std::int64_t packing_cost = 6000;
constexpr std::int64_t beginning_cost = 400'000;

// What the account is granted for each ordinary tick.
constexpr std::int64_t grant = ordinary_tick / 40;
// Transitions must be recorded before any can be followed. This much is lent for that at the start, for each
// PE up to a limit. A wafer of few PEs must first earn the least.
constexpr std::int64_t advance_per_pe = 8 * full_tick_cost;
constexpr std::int64_t least_advance = 256 * full_tick_cost;
constexpr std::int64_t most_advance = 4096 * full_tick_cost;
// Moves count only once they are paid for, so the account may be overdrawn by this much for each PE.
constexpr std::int64_t overdraft_per_pe = largest_debt * ordinary_move;
// Savings beyond this many stakes are forgotten, so that they do not pay for a long stretch of losses.
constexpr std::int64_t most_stakes = 4;

// The ordinary ticks for each PE before memoising begins, which show that the wafer is busy. After it has
// yielded to the batcher, that needs time to find a batch.
constexpr std::int64_t patience = 8;
constexpr std::int64_t patience_for_batcher = 256;
// Long transfers that have run for this long without any main thread are the batcher's.
constexpr Cycle steady_stretch = 64;

}  // namespace

MemoBudget::MemoBudget(const Fabric& fabric, std::uint32_t period)
    : pes_(fabric.core_count()),
      cycle_cost_(fabric.regions.is_spread() ? meeting_cost : cycle_cost),
      period_(period),
      stake_(beginning_cost + packing_cost * pes_ +
             std::clamp(advance_per_pe * pes_, least_advance, most_advance)),
      balance_(beginning_cost + packing_cost * pes_ + std::min(advance_per_pe * pes_, most_advance)) {
  end();
}

// A test that memoises in turns also has its memo start afresh now and then.
std::size_t MemoBudget::largest_memo() const {
  return std::size_t{is_forced() && period_ != UINT32_MAX ? 1U : 256U} << 20;
}

void MemoBudget::begin() {
  balance_ -= beginning_cost + packing_cost * pes_;
  windows_ = 0;
  steady_cycles_ = 0;
  yields_to_batcher_ = false;
}

bool MemoBudget::charge(const MemoWork& work, Cycle cycles, bool has_threads) {
  if (period_ != 0) return ++windows_ < period_;
  const auto amount = [](std::uint64_t number, std::int64_t each) {
    return static_cast<std::int64_t>(number) * each;
  };
  balance_ += amount(work.moves, ordinary_move) + amount(work.streams, ordinary_stream) +
              amount(work.main_ticks, ordinary_main_tick);
  balance_ -= amount(work.ticks, tick_cost) + amount(work.effect_ticks, effect_tick_cost) +
              amount(work.unusual_ticks, unusual_tick_cost) + amount(work.full_ticks, full_tick_cost) +
              amount(work.payments, payment_cost) + amount(work.scanned_blocks, block_cost) +
              amount(cycles, cycle_cost_) +
              (has_threads ? amount(work.long_run_cycles, long_run_cycle_cost) : 0);
  balance_ = std::min(balance_, most_stakes * stake_);
  steady_cycles_ = work.main_ticks == 0 ? steady_cycles_ + cycles : 0;
  yields_to_batcher_ = work.has_long_transfer && steady_cycles_ >= steady_stretch;
  return balance_ >= -overdraft_per_pe * pes_ && !yields_to_batcher_;
}

void MemoBudget::end() {
  const std::int64_t wait =
      std::max((yields_to_batcher_ ? patience_for_batcher : patience) * pes_, (stake_ - balance_) / grant);
  // The grant for the wait is paid at once, since nothing is spent until that is over.
  balance_ += wait * grant;
  ticks_to_wait_ = period_ != 0 ? 1 : wait;
}

}  // namespace tilevm::wse
