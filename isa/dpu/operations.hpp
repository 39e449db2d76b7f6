#pragma once

// The DPU's extension of the bytecode. It is a 32-bit machine with no multiplier wider than a byte and no
// separate compare or branch: nearly every instruction can jump on a condition of its own, and can widen its
// result into a register pair. Most results set the zero flag, and sums and differences set the carry.
//
// Beyond what core operations use, a machine offers
//
//   void jump_if(truth, address)
//   std::optional<std::pair<low, high>> load_pair(address)        void store_pair(address, low, high)
//
// and, for the shared operations at the end of this file, the functions that they name.

#include "tilevm/isa/core/custom.hpp"
#include "tilevm/isa/core/operations.hpp"
#include "tilevm/isa/dpu/functions.hpp"
#include "tilevm/isa/dpu/registers.hpp"

namespace tilevm::dpu {

// Bits of Operation::mode.
namespace mode {
// The second source is `imm`, not register b. For a store, the data is `target`.
inline constexpr std::uint8_t immediate = 1;
// The destination is a pair, whose high word extends the result.
inline constexpr std::uint8_t signed_pair = 2;
inline constexpr std::uint8_t unsigned_pair = 4;
// The condition is written in place of the result, and nothing jumps.
inline constexpr std::uint8_t sets = 8;
// A stored immediate has the tasklet's number or-ed in.
inline constexpr std::uint8_t with_id = 16;
}  // namespace mode

// The value of Operation::c in a big-endian load or store.
inline constexpr std::uint8_t big_endian = 1;

template <class Machine>
constexpr void write_result(Machine& machine, const Operation& op, core::ValueOf<Machine> value) {
  if ((op.mode & (mode::signed_pair | mode::unsigned_pair)) == 0) return machine.write(op.d, value);
  machine.write(op.d + 1, value);
  if ((op.mode & mode::signed_pair) != 0) return machine.write(op.d, core::shift_right_signed(value, 31U));
  machine.write(op.d, 0U);
}

// Tests the condition and sets the zero flag. Returns what the destination should receive.
template <class Machine, class Value>
constexpr Value apply_condition(Machine& machine, const Operation& op, const Outcome<Value>& seen) {
  const Value truth = holds(op.condition, seen, machine.read(reg::last_result));
  machine.write(reg::last_result, seen.result);
  if ((op.mode & mode::sets) != 0) return truth;
  machine.jump_if(truth, op.target);
  return seen.result;
}

// d = Function(a, b or imm), with a condition.
template <class Function>
struct Alu {
  template <class Machine>
  static constexpr void execute(Machine& machine, const Operation& op) {
    using Value = core::ValueOf<Machine>;
    const Value a = machine.read(op.a);
    const Value b = (op.mode & mode::immediate) != 0 ? Value(op.imm) : machine.read(op.b);
    Outcome<Value> seen{.source = a, .operand = b};
    if constexpr (requires { Function::outcome(a, b, a); })
      seen = Function::outcome(a, b, machine.read(reg::carry));
    else
      seen.result = Function::of(a, b);
    write_result(machine, op, apply_condition(machine, op, seen));
    if constexpr (requires { Function::sets_carry; }) machine.write(reg::carry, seen.carry);
  }
};

// Jumps on the condition, for an instruction that leaves the zero flag alone.
template <class Machine, class Value>
constexpr void jump_on(Machine& machine, const Operation& op, const Outcome<Value>& seen) {
  machine.jump_if(holds(op.condition, seen, machine.read(reg::last_result)), op.target);
}

// d = b + or - (a shifted by imm). The zero flag comes from the shifted source, not from the sum.
template <class Combine, class Shift>
struct Shifted {
  template <class Machine>
  static constexpr void execute(Machine& machine, const Operation& op) {
    Outcome<core::ValueOf<Machine>> seen{.source = machine.read(op.a)};
    seen.result = Shift::of(seen.source, op.imm);
    const auto sum = compute<Combine>(machine.read(op.b), seen.result);
    apply_condition(machine, op, seen);
    write_result(machine, op, sum);
  }
};

// A multiply or divide step writes the low word of its destination only when it adds or subtracts. `stepped`
// is the source's low word if it does not.
template <class Machine, class Value>
constexpr void write_low_word(Machine& machine, const Operation& op, Value mask_if_applied, Value stepped) {
  if (op.d == op.b) return machine.write(op.d + 1, stepped);
  machine.write(op.d + 1, (stepped & mask_if_applied) | (machine.read(op.d + 1) & ~mask_if_applied));
}

// One bit of a multiplication: pair b holds what is left of the multiplier, and the sum so far.
struct MultiplyStep {
  template <class Machine>
  static constexpr void execute(Machine& machine, const Operation& op) {
    Outcome<core::ValueOf<Machine>> seen{.source = machine.read(op.a)};
    const auto multiplier = machine.read(op.b);
    const auto adds = core::mask_of(multiplier & 1U);
    write_low_word(machine, op, adds, machine.read(op.b + 1) + (shift_left(seen.source, op.imm) & adds));
    seen.result = shift_right(multiplier, 1U);
    machine.write(op.d, apply_condition(machine, op, seen));
  }
};

// One bit of a division: pair b holds the quotient so far, and the remainder.
struct DivideStep {
  template <class Machine>
  static constexpr void execute(Machine& machine, const Operation& op) {
    const Outcome<core::ValueOf<Machine>> seen{.source = machine.read(op.a)};
    const auto divisor = shift_left(seen.source, op.imm);
    const auto remainder = machine.read(op.b + 1);
    const auto fits = compute<core::NotBelow>(remainder, divisor);
    const auto subtracts = core::mask_of(fits);
    machine.write(op.d, shift_left(machine.read(op.b), 1U) | fits);
    write_low_word(machine, op, subtracts, remainder - (divisor & subtracts));
    jump_on(machine, op, seen);
  }
};

template <bool swapped>
struct MovePair {
  static constexpr void execute(auto& machine, const Operation& op) {
    const auto high = machine.read(op.b);
    const auto low = machine.read(op.b + 1);
    machine.write(op.d, swapped ? low : high);
    machine.write(op.d + 1, swapped ? high : low);
    machine.jump_if(Word{op.condition == static_cast<std::uint8_t>(Condition::always)}, op.target);
  }
};

// A load that may choose its byte order, or widen into a pair.
template <class Type>
struct Load {
  static constexpr Word size = sizeof(Type);

  template <class Machine>
  static constexpr void execute(Machine& machine, const Operation& op) {
    const auto loaded = machine.template load<Type>(machine.read(op.a) + op.imm);
    if (!loaded) return;
    auto value = static_cast<core::ValueOf<Machine>>(*loaded);
    if (op.c == big_endian) {
      value = swap_bytes(value, sizeof(Type));
      if constexpr (std::is_signed_v<Type>) value = compute<core::Extend<Type>>(value);
    }
    write_result(machine, op, value);
  }
};

struct LoadPair {
  static constexpr Word size = 8;

  static constexpr void execute(auto& machine, const Operation& op) {
    const auto loaded = machine.load_pair(machine.read(op.a) + op.imm);
    if (!loaded) return;
    const auto [first, second] = *loaded;
    machine.write(op.d + 1, op.c == big_endian ? swap_bytes(second, 4) : first);
    machine.write(op.d, op.c == big_endian ? swap_bytes(first, 4) : second);
  }
};

template <class Machine>
constexpr core::ValueOf<Machine> stored_immediate(Machine& machine, const Operation& op) {
  return machine.read((op.mode & mode::with_id) != 0 ? reg::id : reg::zero) | op.target;
}

// A store that may choose its byte order, or store an immediate.
template <class Type>
struct Store {
  static constexpr Word size = sizeof(Type);

  static constexpr void execute(auto& machine, const Operation& op) {
    auto value = (op.mode & mode::immediate) != 0 ? stored_immediate(machine, op) : machine.read(op.b);
    if (op.c == big_endian) value = swap_bytes(value, sizeof(Type));
    machine.template store<Type>(machine.read(op.a) + op.imm, value);
  }
};

struct StorePair {
  static constexpr Word size = 8;

  static constexpr void execute(auto& machine, const Operation& op) {
    const bool immediate = (op.mode & mode::immediate) != 0;
    const auto low = immediate ? stored_immediate(machine, op) : machine.read(op.b + 1);
    const auto high = immediate ? core::shift_right_signed(low, 31U) : machine.read(op.b);
    const auto address = machine.read(op.a) + op.imm;
    if (op.c == big_endian) return machine.store_pair(address, swap_bytes(high, 4), swap_bytes(low, 4));
    machine.store_pair(address, low, high);
  }
};

// Calls the sum of two registers.
struct CallSum {
  static constexpr void execute(auto& machine, const Operation& op) {
    const auto destination = machine.read(op.a) + machine.read(op.b);
    machine.write(op.d, machine.next_address());
    machine.jump(destination);
  }
};

template <class First, class... Seconds>
using Products = OperationSet<Alu<Product<First, Seconds>>...>;

using ShiftLeft = Core<core::ShiftLeft>;
using ShiftRight = Core<core::ShiftRight>;

// These concern one tasklet alone, apart from their plain loads and stores.
using PrivateOperations = Join<
    OperationSet<Alu<Sum<Chain::alone>>, Alu<Sum<Chain::with_carry>>, Alu<Difference<Chain::alone>>,
                 Alu<Difference<Chain::with_carry>>, Alu<ReversedDifference<Chain::alone>>,
                 Alu<ReversedDifference<Chain::with_carry>>>,
    OperationSet<Alu<Core<core::And>>, Alu<Core<core::Or>>, Alu<Core<core::Xor>>, Alu<Core<core::Xnor>>,
                 Alu<Nand>, Alu<Nor>, Alu<AndNot>, Alu<OrNot>, Alu<EqualBytes>, Alu<Saturation>>,
    OperationSet<Alu<ShiftLeft>, Alu<ShiftRight>, Alu<Core<core::ShiftRightSigned>>, Alu<RotateLeft>,
                 Alu<RotateRight>, Alu<LeftSpill>, Alu<RightSpill>, Alu<WithOnes<ShiftLeft>>,
                 Alu<WithOnes<ShiftRight>>, Alu<WithOnes<LeftSpill>>, Alu<WithOnes<RightSpill>>>,
    OperationSet<Alu<Count<Ones, 32>>, Alu<Count<LeadingZeros, 32>>, Alu<Count<LeadingOnes, 32>>,
                 Alu<Count<LeadingSigns, 31>>, Alu<Extend<std::int8_t>>, Alu<Extend<std::uint8_t>>,
                 Alu<Extend<std::int16_t>>, Alu<Extend<std::uint16_t>>>,
    Products<UnsignedLow, UnsignedLow, UnsignedHigh>, Products<UnsignedHigh, UnsignedLow, UnsignedHigh>,
    Products<SignedLow, UnsignedLow, UnsignedHigh, SignedLow, SignedHigh>,
    Products<SignedHigh, UnsignedLow, UnsignedHigh, SignedLow, SignedHigh>,
    OperationSet<Shifted<core::Add, ShiftLeft>, Shifted<core::Subtract, ShiftLeft>,
                 Shifted<core::Add, ShiftRight>, Shifted<core::Add, RotateLeft>, MultiplyStep, DivideStep,
                 MovePair<false>, MovePair<true>>,
    OperationSet<Load<std::int8_t>, Load<std::uint8_t>, Load<std::int16_t>, Load<std::uint16_t>, Load<Word>,
                 LoadPair, Store<std::uint8_t>, Store<std::uint16_t>, Store<Word>, StorePair>>;

enum class Direction : std::uint8_t { to_wram, to_mram };

// The immediate is the number of 8-byte words, less one. The top byte of the WRAM or IRAM address adds to it.
constexpr Word transfer_bytes(Word address, const Operation& op) {
  return 8 * (1 + ((op.imm + (address >> 24)) & 0xff));
}

// Register a has the WRAM address in its low 24 bits, and b has the MRAM address. Both are rounded down to 8
// bytes.
template <Direction direction>
struct Dma {
  static constexpr void execute(auto& machine, const Operation& op) {
    const Word a = machine.read(op.a);
    machine.transfer(direction, a & 0xfffff8, machine.read(op.b) & ~7U, transfer_bytes(a, op));
  }
};

// Copies instructions from MRAM. There, and in the IRAM address, each takes 8 bytes.
struct LoadCode {
  static constexpr void execute(auto& machine, const Operation& op) {
    const Word a = machine.read(op.a);
    machine.load_code(a & 0xfffff8, machine.read(op.b) & ~7U, transfer_bytes(a, op));
  }
};

// Atomic bits and tasklets are selected by the two low bytes of a + imm, folded together.
constexpr auto selected_index(auto& machine, const Operation& op) {
  const auto sum = machine.read(op.a) + op.imm;
  return (sum ^ shift_right(sum, 8U)) & 0xffU;
}

// The result is whether the bit was set.
struct Acquire {
  static constexpr void execute(auto& machine, const Operation& op) {
    apply_condition(machine, op, Outcome<Word>{.result = machine.acquire(selected_index(machine, op))});
  }
};

struct Release {
  template <class Machine>
  static constexpr void execute(Machine& machine, const Operation& op) {
    apply_condition(machine, op,
                    Outcome<core::ValueOf<Machine>>{.result = machine.release(selected_index(machine, op))});
  }
};

enum class Start : std::uint8_t { from_entry, where_stopped };

// The result is whether the tasklet was running, in which case nothing happens to it.
template <Start from>
struct Wake {
  static constexpr void execute(auto& machine, const Operation& op) {
    const Word was_running = machine.wake(selected_index(machine, op), from);
    apply_condition(machine, op, Outcome<Word>{.source = machine.read(op.a), .result = was_running});
  }
};

struct ReadRunning {
  static constexpr void execute(auto& machine, const Operation& op) {
    const Word is_running = machine.is_running(selected_index(machine, op));
    apply_condition(machine, op, Outcome<Word>{.source = machine.read(op.a), .result = is_running});
  }
};

// The tasklet issues nothing more until it is started again. A transfer that it has begun goes on.
struct ClearRunning {
  static constexpr void execute(auto& machine, const Operation& op) {
    const Word tasklet = selected_index(machine, op);
    ReadRunning::execute(machine, op);
    machine.clear_running(tasklet);
  }
};

// The jump says where a later `resume` continues. Conditions see the result 1, and `id` as the source.
struct Stop {
  static constexpr void execute(auto& machine, const Operation& op) {
    jump_on(machine, op, Outcome<Word>{.source = machine.read(op.a), .result = 1});
    machine.stop();
  }
};

// `time` is `time_cfg` with the configuration that changes nothing.
struct Time {
  static constexpr void execute(auto& machine, const Operation& op) {
    const Outcome<Word> seen{.result = machine.configure_counter(machine.read(op.b))};
    jump_on(machine, op, seen);
    write_result(machine, op, seen.result);
  }
};

struct Fault {
  static constexpr void execute(auto& machine, const Operation& op) { machine.raise_fault(op.imm); }
};

inline constexpr std::string_view hash_is_missing =
    "'hash' is not implemented, since the SDK's sources do not define its function";

struct Unimplemented {
  static constexpr void execute(auto& machine, const Operation&) { machine.unimplemented(); }
};

// A safe pointer holds an address in its low half and a bound in its high half. A byte must lie below the
// bound, and a wider access must also end below it.
template <class Access>
struct Safe {
  static constexpr void execute(auto& machine, const Operation& op) {
    const Word pointer = machine.read(op.a);
    const Word bound = pointer >> 16;
    Operation plain = op;
    plain.a = reg::zero;
    plain.imm = (pointer & 0xffff) + op.imm;
    if (core::as_signed(plain.imm + (Access::size == 1 ? 0 : Access::size) - bound) >= 0)
      return machine.pass_bound(plain.imm, bound);
    Access::execute(machine, plain);
  }
};

// Moves a safe pointer, whose address must not carry into its bound.
template <class Function>
struct SafeSum {
  static constexpr void execute(auto& machine, const Operation& op) {
    const Word pointer = machine.read(op.a);
    const Word step = (op.mode & mode::immediate) != 0 ? op.imm : machine.read(op.b);
    const Word address = Function::outcome(pointer & 0xffff, step, Word{0}).result;
    if (address > 0xffff) return machine.pass_bound(address, 0x10000);
    Alu<Function>::execute(machine, op);
  }
};

// These must happen in the order of simulated time, or may fault in a way of their own.
using SharedOperations =
    OperationSet<Dma<Direction::to_wram>, Dma<Direction::to_mram>, LoadCode, Acquire, Release,
                 Wake<Start::from_entry>, Wake<Start::where_stopped>, ReadRunning, ClearRunning, Stop, Time,
                 Fault, Unimplemented, Safe<Load<std::int8_t>>, Safe<Load<std::uint8_t>>,
                 Safe<Load<std::int16_t>>, Safe<Load<std::uint16_t>>, Safe<Load<Word>>, Safe<LoadPair>,
                 Safe<Store<std::uint8_t>>, Safe<Store<std::uint16_t>>, Safe<Store<Word>>, Safe<StorePair>,
                 SafeSum<Sum<Chain::alone>>, SafeSum<Difference<Chain::alone>>>;

// A custom instruction that outlasts a revolution keeps its tasklet waiting. The JIT leaves such a one to the
// engine, and a trial has no time.
struct Custom {
  static void execute(auto& machine, const Operation& op) {
    core::Custom::execute(machine, op);
    if constexpr (requires { machine.wait_for_result(0); })
      machine.wait_for_result(custom_instruction(op.form).cycles);
  }
};

using Operations = Join<core::Operations, PrivateOperations, OperationSet<CallSum, Custom>, SharedOperations>;

template <class Meaning>
inline constexpr Opcode opcode_of = Operations::opcode<Meaning>();

}  // namespace tilevm::dpu
