#pragma once

// A machine whose registers hold symbolic values. Executing a target's meaning on it records what the
// instruction computes, so an instruction is written once for the stepper, the interpreter and compiled code.
//
// It records one block at a time, as operations whose operands are earlier operations. Within a block, what
// one instruction writes to a register goes straight to the next that reads it, and the register itself is
// only written at the block's end or in an exit.

#include <any>
#include <optional>

#include "tilevm/emulator/jit/ir/register_values.hpp"
#include "tilevm/emulator/jit/ir/values.hpp"

namespace tilevm::jit {

struct Guest;

// A block whose results have no registers yet. The numbers of exits are into its own list.
struct Recording {
  std::vector<Op> ops;
  std::vector<Exit> exits;
};

class Recorder {
 public:
  // Constants and helpers go straight into the routine.
  Recorder(const Guest& guest, Routine& routine) : guest_(guest), routine_(routine) {}

  // For meanings. Reads see the registers as they were before the instruction, and of two writes the later
  // counts. An instruction's loads must come before its stores.

  Value read(std::uint8_t number);
  void write(std::uint8_t number, Value value);
  // 1, 2, 4 or 8 consecutive registers.
  VectorValue read_lanes(std::uint8_t first, std::uint8_t count);
  void write_lanes(std::uint8_t first, std::uint8_t count, const VectorValue& value);
  // At a byte offset from the environment's `shared`.
  VectorValue read_shared(Word offset) { return {this, {Operand::Kind::shared, offset}}; }
  // The table must outlive the routine, and have an entry for every index that can arise.
  Value look_up(const std::uint16_t* table, Value index);
  // The clock's time as the instruction begins. It must not call out before this.
  Value read_time() { return {this, add(ReadTime{.spent = spent_})}; }

  // A load always gives a value, since a run ends before an access that would fault.
  template <class Stored>
  std::optional<Value> load(Value address) {
    return Value(this, load(claim(address, sizeof(Stored), false), std::is_signed_v<Stored>));
  }
  template <class Stored>
  void store(Value address, Value value) {
    stores_.push_back({value.operand, claim(address, sizeof(Stored), true)});
  }
  std::optional<std::pair<Value, Value>> load_pair(Value address);
  void store_pair(Value address, Value low, Value high);
  // 2 or 4 lanes.
  VectorValue load_lanes(Value address, std::uint8_t count);
  void store_lanes(Value address, std::uint8_t count, const VectorValue& value);

  // Addresses count instructions. A jump out of the program is left to the engine.
  Word next_address() {
    is_call_ = true;
    return address_ + 1;
  }
  void jump(Value target);
  void jump_if(Value truth, Word target);

  // The instruction is the engine's to do: always, or if a value is not 0.
  void leave() { leaves_ = true; }
  void invalid_instruction() { leave(); }
  void leave_if(Value truth) { guard(truth, Exit::Kind::leaves); }
  // Where the value is not 0, or some bit is set, compiled code hands the instruction to the interpreter. It
  // may also do so a little earlier. The interpreter, if its own routine says this, leaves.
  void give_up_if(Value truth) { guard(truth, Exit::Kind::gives_up); }
  void give_up_if_any(const VectorValue& bits) { rare_bits_ = compute<lanes::Or>(rare_bits_, bits); }
  // Must come after the instruction's claims and guards. The helper runs before its writes and stores.
  void call_out(const Helper& helper);

  // For the checks that are added to an instruction after its meaning (emulator/check/instrument.hpp).

  std::vector<Claim> claims_of_instruction() const;
  // Writes a register at once, for the next helper to read.
  void pass(std::uint8_t number, Value value) { registers_.write(number, value.operand); }

  // Where a target may remember values from one instruction of a block to the next. Each block begins with
  // new notes.
  template <class TargetNotes>
  TargetNotes& block_notes() {
    if (!target_notes_.has_value()) target_notes_.emplace<TargetNotes>();
    return std::any_cast<TargetNotes&>(target_notes_);
  }

  // For lowering.

  // How an instruction has ended.
  enum class Flow : std::uint8_t { falls_through, branches, jumps, leaves };

  void begin_block();
  void begin_instruction(std::uint32_t address);
  // Makes its writes and stores. A block must end unless it fell through or branches.
  Flow end_instruction(Cost cost);
  // The target of the instruction that has just ended.
  std::uint32_t branch_target() const { return jump_target_.bits(); }
  // Turns that branch into a jump, with an exit to the address where it is not taken.
  void exit_unless_taken(std::uint32_t otherwise);
  // Like `exit_unless_taken`, but the block goes on at the branch's target.
  void follow_branch(std::uint32_t otherwise);
  Cost spent() const { return spent_; }
  // The recording holds until the next block begins.
  Recording& end_block(const RegisterSet& unwanted);

  // For the simplifier and the register values.

  // Null unless the operand is the result of a function.
  const Compute* computation_of(Operand operand) const;
  const Vector* constant_at(Operand operand) const;
  Operand add_constant(const Vector& constant);
  // A bit for each lane of a vector that may be other than zero.
  std::uint8_t used_lanes_of(Operand vector) const;
  // Finds the same computation if the block has it already.
  Operand add_computation(Function applied, const std::array<Operand, 3>& sources, std::uint8_t used_lanes);
  Operand add(const Op& op, std::uint8_t used_lanes = 0);

 private:
  static constexpr std::uint32_t nowhere = UINT32_MAX;

  // What is known of each operation of the recording. The computations that have an operation as their first
  // symbolic source are chained from it, newest first.
  struct Notes {
    std::uint8_t used_lanes = 0;
    std::uint32_t newest_user = nowhere;
    std::uint32_t older_user = nowhere;
  };

  struct Write {
    std::uint8_t first = 0;
    // 0 for a word.
    std::uint8_t lanes = 0;
    Operand value;
  };

  Access claim(Value address, std::uint8_t bytes, bool stores);
  bool widen_earlier_claim(const Access& access);
  Operand load(const Access& access, bool is_signed);
  Condition condition_of(Value truth);
  Condition cheapest(const Condition& condition);
  void guard(Value truth, Exit::Kind kind);
  void guard(const Condition& condition, Exit::Kind kind);
  void guard_rare_bits();
  std::uint32_t exit_before_instruction(Exit::Kind kind);
  std::uint32_t add_exit(Exit::Kind kind, std::uint32_t address);
  // Empty unless the routine counts its instructions, and the block has completed some.
  std::optional<Count> count_completed();

  const Guest& guest_;
  Routine& routine_;

  // The block.
  std::any target_notes_;
  Recording recording_;
  std::vector<Notes> notes_;
  RegisterValues registers_{*this};
  // Where its claims and guards are.
  std::vector<std::uint32_t> claims_;
  std::vector<std::uint32_t> guards_;
  Cost spent_ = 0;
  std::vector<std::uint32_t> completed_;

  // The instruction.
  std::uint32_t address_ = 0;
  std::size_t earlier_claims_ = 0;
  std::uint32_t exit_ = nowhere;
  std::vector<Write> writes_;
  std::vector<Store> stores_;
  VectorValue rare_bits_;
  Value jump_truth_;
  Value jump_target_;
  bool is_call_ = false;
  bool leaves_ = false;
};

}  // namespace tilevm::jit
