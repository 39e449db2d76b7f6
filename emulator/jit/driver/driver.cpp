// Compiles a whole routine at once, for any host. Jumps go straight from block to block, with the most used
// registers in the host's, so no block has a prologue.
//
// The driver also counts time. The clock is not advanced by each instruction: the driver knows what it is
// *owed* at each point, and settles that where paths meet, before a stamp and on the way out. The code looks
// at the limit on backward and indirect jumps, and wherever it could otherwise overrun by too much.

#include "tilevm/emulator/jit/driver/driver.hpp"

#include <algorithm>
#include <deque>
#include <functional>
#include <optional>
#include <stdexcept>

namespace tilevm::jit {
namespace {

class Driver {
 public:
  Driver(const Routine& routine, std::uint32_t overrun, Emitter& emitter, MachineCode& result)
      : routine_(routine),
        overrun_(overrun),
        emitter_(emitter),
        result_(result),
        allocation_(allocate_registers(routine, emitter.host_registers())),
        exit_labels_(routine.exits.size()) {
    result.landings.resize(routine.block_at.size());
    result.landing_costs = routine.landing_costs;
    result.landing_costs.resize(routine.block_at.size());
    result.counted = routine.counted;
  }

  bool run() {
    survey_blocks();
    emit_prologues_and_epilogues();
    for (number_ = 0; number_ < plans_.size(); ++number_) emit_block(routine_.blocks[number_]);
    for (; !stubs_.empty(); stubs_.pop_front()) stubs_.front()();
    if (!emitter_.finish()) return false;
    fill_tables();
    return true;
  }

 private:
  struct BlockPlan {
    Label label;
    // Whether a jump may land here. Nothing is owed at the start of such a block.
    bool is_target = false;
    bool starts_loop = false;
    Cost owed = 0;
    // The longest time since a look at the limit, among the forward jumps to it.
    std::uint64_t unchecked_time = 0;
    // Where indirect jumps enter the block, if they may.
    std::optional<Label> landing;
  };

  struct ExitLabels {
    std::optional<Label> body;
    // The last way in, and what is owed on it.
    std::optional<std::pair<Label, Cost>> entry;
  };

  void survey_blocks() {
    for (const Block& block : routine_.blocks) plans_.push_back({emitter_.new_label(), block.is_entry_point});
    for (const Block& block : routine_.blocks) {
      for (const Op& op : routine_.ops_of(block)) {
        const std::uint32_t* target = target_of(op);
        if (target == nullptr || routine_.block_at[*target] == Routine::no_block) continue;
        plan_at(*target).is_target = true;
        plan_at(*target).starts_loop |= *target <= block.address;
      }
    }
    for (const Exit& exit : routine_.exits)
      if (exit.kind == Exit::Kind::jumps) plan_at(exit.address).is_target = true;
  }

  BlockPlan& plan_at(std::uint32_t address) { return plans_[routine_.block_at[address]]; }

  // Registers.

  void use_assignment(std::uint32_t assignment) {
    assignment_ = assignment;
    emitter_.assume(allocation_.assignments[assignment]);
  }

  // Temporaries hold nothing between blocks, so only the guest's state moves.
  void reassign(const Assignment& before, const Assignment& after) {
    for (std::size_t host = 0; host < before.size(); ++host)
      if (before[host] != after[host] && before[host] < first_temporary) emitter_.save(host, before[host]);
    for (std::size_t host = 0; host < before.size(); ++host)
      if (before[host] != after[host] && after[host] < first_temporary) emitter_.restore(host, after[host]);
  }

  void emit_prologues_and_epilogues() {
    const Assignment empty(emitter_.host_registers().count, vacant);
    for (const Assignment& assignment : allocation_.assignments) {
      emitter_.begin_prologue(prologues_.emplace_back(emitter_.new_label()));
      reassign(empty, assignment);
      emitter_.end_prologue();
      emitter_.place(epilogues_.emplace_back(emitter_.new_label()));
      reassign(assignment, empty);
      emitter_.end_stop();
    }
    use_assignment(Allocation::general);
  }

  // `lent` are the registers that the callee finds in memory, and `changed` those that it may write there.
  void call_with_registers_saved(const RegisterSet& lent, const RegisterSet& changed, const Live& live,
                                 auto call) {
    const Assignment& assignment = allocation_.assignments[assignment_];
    const auto for_each_moved = [&](const RegisterSet& wanted, auto move) {
      for (std::size_t host = 0; host < assignment.size(); ++host) {
        const unsigned number = assignment[host];
        if (number == vacant || (number >= first_temporary && !live.words[number])) continue;
        if (host < emitter_.host_registers().clobbered || wanted[number]) (emitter_.*move)(host, number);
      }
    };
    for_each_moved(lent | changed, &Emitter::save);
    call();
    for_each_moved(changed, &Emitter::restore);
  }

  // Code out of line. `emit` runs later, under the assignment that is in force now.
  Label stub(std::function<void()> emit) {
    const Label label = emitter_.new_label();
    stubs_.emplace_back([this, label, assignment = assignment_, emit = std::move(emit)] {
      use_assignment(assignment);
      emitter_.place(label);
      emit();
    });
    return label;
  }

  void stop(Operand address, bool gave_up = false) {
    emitter_.begin_stop(address, gave_up);
    emitter_.jump(epilogues_[assignment_]);
  }

  Label label_to_reach(std::uint32_t address) {
    const std::uint32_t block = routine_.block_at[address];
    if (block == Routine::no_block) return stub([=, this] { stop(Operand::immediate(address), true); });
    const std::uint32_t wanted = allocation_.in_force[block];
    if (wanted == assignment_) return plans_[block].label;
    return stub([=, this] {
      reassign(allocation_.assignments[assignment_], allocation_.assignments[wanted]);
      emitter_.jump(plans_[block].label);
    });
  }

  void emit_exit_body(const Exit& exit) {
    for (const Op& op : exit.ops) emitter_.execute(op);
    if (exit.into_lap) emitter_.log_last_lap(-core::as_signed(*exit.into_lap));
    if (exit.kind == Exit::Kind::jumps) return emitter_.jump(label_to_reach(exit.address));
    stop(Operand::immediate(exit.address), exit.kind == Exit::Kind::gives_up);
  }

  // A way into an exit from here. Each way in charges what is owed on it, and all share one body.
  Label label_of_exit(std::uint32_t number) {
    const Exit& exit = routine_.exits[number];
    const Cost owed = owed_ + exit.spent;
    ExitLabels& labels = exit_labels_[number];
    if (labels.entry && labels.entry->second == owed) return labels.entry->first;
    if (exit.kind == Exit::Kind::jumps) carry_unchecked_time(exit.address, exit.spent);
    const Label entry = stub([=, this, &exit, &labels] {
      charge(owed);
      if (labels.body) return emitter_.jump(*labels.body);
      emitter_.place(labels.body.emplace(emitter_.new_label()));
      emit_exit_body(exit);
    });
    labels.entry = {entry, owed};
    return entry;
  }

  // Time. `owed_` and `unchecked_time_` count to the start of the present block.

  void charge(Cost cost) {
    if (cost != 0) emitter_.charge(cost);
  }

  // Brings the clock to the point at which the block has spent this much.
  void settle(Cost spent) {
    charge(owed_ + spent);
    owed_ = -spent;
  }

  // Like `settle` for the clock's time alone, which takes a shorter instruction.
  void settle_time(Cost spent) {
    const Cost time = core::as_signed(time_of(owed_ + spent));
    charge(time);
    owed_ -= time;
  }

  void carry_unchecked_time(std::uint32_t target, Cost spent) {
    if (routine_.block_at[target] == Routine::no_block) return;
    plan_at(target).unchecked_time =
        std::max(plan_at(target).unchecked_time, unchecked_time_ + time_of(spent));
  }

  // Looks at the limit before a block that could otherwise take the run beyond its overrun.
  void check_limit_if_due(const Block& block) {
    const std::uint64_t longest = std::uint64_t{time_of(block.cost)} + longest_landing_;
    if (longest > overrun_) throw std::logic_error("a block takes longer than its routine may overrun");
    unchecked_time_ = std::max(unchecked_time_, plans_[number_].unchecked_time);
    if (unchecked_time_ + longest <= overrun_) return;
    settle(0);
    emitter_.jump_if_time_is(true, stub([this, &block] { stop(Operand::immediate(block.address)); }));
    unchecked_time_ = 0;
  }

  // Blocks.

  void emit_block(const Block& block) {
    BlockPlan& plan = plans_[number_];
    if (plan.is_target) settle(0);
    if (const std::uint32_t wanted = allocation_.in_force[number_]; wanted != assignment_) {
      if (falls_through_) reassign(allocation_.assignments[assignment_], allocation_.assignments[wanted]);
      use_assignment(wanted);
    }
    if (plan.starts_loop && block.lap_time == 0) emitter_.align_loop();
    emitter_.place(plan.label);
    plan.owed = owed_;
    if (owed_ == 0) add_landing(block);
    check_limit_if_due(block);
    if (block.lap_time != 0) begin_laps(block);

    block_ = &block;
    falls_through_ = true;
    for (const Op& op : routine_.ops_of(block)) {
      if (holds<Move, Compute, ReadLanes, WriteLanes, LookUp, Load, Store, Count>(op))
        emitter_.execute(op);
      else
        std::visit([this](const auto& each) { emit(each); }, op);
    }
    owed_ = falls_through_ ? owed_ + block.cost : 0;
    unchecked_time_ = falls_through_ ? unchecked_time_ + time_of(block.cost) : 0;
  }

  // Writes the two log entries that stand for all iterations (*laps*) of a loop of one block; see TakenJump.
  // Either may fill the log, which counts as time being up.
  void begin_laps(const Block& block) {
    const Operand start = Operand::immediate(block.address);
    const Label stopped = stub([=, this] { stop(start); });
    emitter_.log_jump(block.address - 1, start);
    emitter_.jump_if_time_is(true, stopped);
    emitter_.log_jump(block.lap_end, start);
    emitter_.mark_laps(block.lap_time + time_of(routine_.landing_cost_of(block.address)));
    emitter_.jump_if_time_is(true, stopped);
    emitter_.align_loop();
    emitter_.place(next_lap_ = emitter_.new_label());
  }

  void go_to_next_lap() {
    charge(owed_ + cost_of_jump_to(block_->address));
    emitter_.jump_if_time_is(false, next_lap_);
    emitter_.log_last_lap(0);
    stop(Operand::immediate(block_->address));
  }

  void end_lap(const Branch& op) {
    const Label not_taken = emitter_.new_label();
    emitter_.jump_if(op.condition, false, not_taken);
    go_to_next_lap();
    emitter_.place(not_taken);
    emitter_.log_last_lap(core::as_signed(time_of(owed_ + block_->cost) - block_->lap_time));
  }

  // Indirect jumps arrive under the general assignment, so their way in may have to move registers.
  void add_landing(const Block& block) {
    const std::uint32_t own = std::exchange(assignment_, Allocation::general);
    plans_[number_].landing = label_to_reach(block.address);
    assignment_ = own;
  }

  void emit(const auto&) {}

  void emit(const Claim& op) {
    if (op.checks_bounds) emitter_.check_bounds(op, label_of_exit(op.exit));
    if (!op.stamps) return;
    settle_time(routine_.exits[op.exit].spent);
    emitter_.stamp(op, label_of_exit(op.exit));
  }

  void emit(const ReadTime& op) {
    settle_time(op.spent);
    emitter_.keep_time(op.d);
  }

  void emit(const ExitIf& op) { emitter_.jump_if(op.condition, true, label_of_exit(op.exit)); }

  void emit(const CallHelper& op) {
    const Helper& helper = routine_.helpers[op.helper];
    const Live& live = routine_.live_at_calls[op.live];
    call_with_registers_saved(helper.read, helper.written, live,
                              [&] { emitter_.call(helper, live.vectors); });
    emitter_.jump_if_refused(label_of_exit(op.exit));
    if (!helper.cost_varies) return;
    emitter_.charge_result();
    // The helper may have taken any time, so the next block must look at the limit.
    unchecked_time_ = std::uint64_t{overrun_} + 1;
  }

  void emit(const CallFunction& op) {
    const Live& live = routine_.live_at_calls[op.live];
    call_with_registers_saved({}, {}, live, [&] { emitter_.call(op, live.vectors); });
    emitter_.keep_result(op.d);
  }

  Cost cost_of_jump_to(std::uint32_t target) const { return block_->cost + routine_.landing_cost_of(target); }
  bool checks_limit(std::uint32_t target) const { return target <= block_->address || routine_.logs_jumps; }

  // Leaves `owed_` as it was, for the path that does not jump.
  void jump_unless_time_is_up(std::uint32_t from, std::uint32_t target) {
    charge(owed_ + cost_of_jump_to(target));
    if (routine_.logs_jumps) emitter_.log_jump(from, Operand::immediate(target));
    emitter_.jump_if_time_is(false, label_to_reach(target));
    stop(Operand::immediate(target));
  }

  void settle_for_forward_jump(std::uint32_t target) {
    settle(cost_of_jump_to(target));
    carry_unchecked_time(target, cost_of_jump_to(target));
  }

  void emit(const Jump& op) {
    falls_through_ = false;
    if (block_->lap_time != 0) return go_to_next_lap();
    if (checks_limit(op.target)) return jump_unless_time_is_up(op.from, op.target);
    settle_for_forward_jump(op.target);
    emitter_.jump(label_to_reach(op.target));
  }

  // A forward branch is charged as if taken, and the path that falls through is owed the refund.
  void emit(const Branch& op) {
    if (block_->lap_time != 0) return end_lap(op);
    if (!checks_limit(op.target)) {
      settle_for_forward_jump(op.target);
      return emitter_.jump_if(op.condition, true, label_to_reach(op.target));
    }
    const Label not_taken = emitter_.new_label();
    emitter_.jump_if(op.condition, false, not_taken);
    jump_unless_time_is_up(op.from, op.target);
    emitter_.place(not_taken);
  }

  // The general assignment is in force.
  void emit(const JumpIndirect& op) {
    falls_through_ = false;
    settle(block_->cost);
    if (!routine_.landing_costs.empty()) emitter_.charge(result_.landing_costs.data(), op.target);
    if (routine_.logs_jumps) emitter_.log_jump(op.from, op.target);
    emitter_.jump_if_time_is(true, stub([this, &op] { stop(op.target); }));
    emitter_.jump_through(result_.landings.data(), op.target);
  }

  void emit(const Leave& op) {
    falls_through_ = false;
    settle(block_->cost);
    stop(Operand::immediate(op.address));
  }

  void fill_tables() {
    result_.entrances.resize(routine_.block_at.size());
    std::ranges::fill(result_.landings, emitter_.address_of(epilogues_[Allocation::general]));
    for (std::size_t number = 0; number < plans_.size(); ++number) {
      const BlockPlan& plan = plans_[number];
      const std::uint32_t address = routine_.blocks[number].address;
      const std::uint8_t* prologue = emitter_.address_of(prologues_[allocation_.in_force[number]]);
      result_.entrances[address] = {std::bit_cast<Entrance::Prologue>(prologue),
                                    emitter_.address_of(plan.label), plan.owed};
      if (plan.landing) result_.landings[address] = emitter_.address_of(*plan.landing);
    }
  }

  const Routine& routine_;
  std::uint32_t overrun_;
  std::uint32_t longest_landing_ = routine_.longest_landing();
  Emitter& emitter_;
  MachineCode& result_;
  Allocation allocation_;
  // In a loop that logs its laps together, where they begin.
  Label next_lap_{};
  // The code that enters and leaves each assignment of registers.
  std::vector<Label> prologues_;
  std::vector<Label> epilogues_;
  std::vector<BlockPlan> plans_;
  std::vector<ExitLabels> exit_labels_;
  std::deque<std::function<void()>> stubs_;

  // The present block.
  std::uint32_t number_ = 0;
  const Block* block_ = nullptr;
  std::uint32_t assignment_ = Allocation::general;
  bool falls_through_ = false;
  Cost owed_ = 0;
  // The most time that may have passed since a look at the limit.
  std::uint64_t unchecked_time_ = 0;
};

// The size of the buffer for a routine's code, which is far more than the code takes. Pages that stay unused
// cost nothing.
std::size_t most_bytes_for(const Routine& routine) {
  std::size_t pieces = 8 + routine.constants.size() + 2 * (routine.blocks.size() + routine.ops.size());
  for (const Exit& exit : routine.exits) pieces += 1 + exit.ops.size();
  return pieces * Emitter::most_bytes_each;
}

}  // namespace

std::unique_ptr<MachineCode> compile(const Routine& routine, std::uint32_t overrun,
                                     EmitterFactory make_emitter) {
  auto code = std::make_unique<MachineCode>(most_bytes_for(routine));
  const std::unique_ptr<Emitter> emitter = make_emitter(routine, {code->pages.data(), code->pages.size()});
  if (!Driver(routine, overrun, *emitter, *code).run() || !code->pages.make_executable()) return nullptr;
  return code;
}

}  // namespace tilevm::jit
