#pragma once

// The IR. A routine is a guest program reduced to blocks of simple operations on registers, which a thread
// runs by itself until its time is up or it meets something that only the engine can do. It knows nothing of
// any target. Its code addresses count instructions and its data addresses count bytes, both from 0.
//
// A block is one guest instruction, or several that are only entered at the first. An operation that can
// fail names an exit, which brings the guest's registers to what they were before the instruction and ends
// the run there. Nothing irreversible comes before an instruction's last such operation.

#include <algorithm>
#include <bitset>
#include <optional>
#include <span>
#include <variant>
#include <vector>

#include "tilevm/emulator/jit/ir/environment.hpp"
#include "tilevm/emulator/jit/ir/functions.hpp"

namespace tilevm::jit {

// Word registers below `first_temporary` are the guest's state, in the array that a run is given. The others,
// and all vector registers, are temporaries that hold nothing between blocks.
inline constexpr unsigned first_temporary = 128;
inline constexpr unsigned word_registers = 256;
inline constexpr unsigned vector_registers = 64;

using RegisterSet = std::bitset<word_registers>;
using VectorSet = std::bitset<vector_registers>;

struct Operand {
  enum class Kind : std::uint8_t {
    none,
    // Words.
    word_register,
    immediate,
    // Vectors. A constant is numbered among the routine's, and `shared` has a byte offset from the
    // environment's pointer.
    vector_register,
    constant,
    shared,
    // The result of the block's operation with this number, until it is given a register.
    node,
  };

  static constexpr Operand word(unsigned number) { return {Kind::word_register, number}; }
  static constexpr Operand vector(unsigned number) { return {Kind::vector_register, number}; }
  static constexpr Operand immediate(Word bits) { return {Kind::immediate, bits}; }

  constexpr bool is_immediate() const { return kind == Kind::immediate; }
  constexpr bool is_node() const { return kind == Kind::node; }
  constexpr bool is_word_register() const { return kind == Kind::word_register; }
  constexpr bool is_state() const { return is_word_register() && value < first_temporary; }
  bool operator==(const Operand&) const = default;

  Kind kind = Kind::none;
  Word value = 0;
};

// Holds if a comparison, or lanes::Overlap, gives 1.
struct Condition {
  Function test{};
  Operand a, b;

  bool operator==(const Condition&) const = default;
};

// The operations. `d` is the destination, and an `exit` is numbered among the routine's.

struct Move {
  Operand d, source;
};

struct Compute {
  Operand d;
  Function function{};
  std::array<Operand, 3> sources;
};

// These two move 1, 2, 4 or 8 consecutive registers of the guest. A read clears the other lanes.
struct ReadLanes {
  Operand d;
  std::uint8_t first = 0;
  std::uint8_t count = 0;
};

struct WriteLanes {
  Operand source;
  std::uint8_t first = 0;
  std::uint8_t count = 0;
};

struct LookUp {
  Operand d, index;
  const std::uint16_t* table = nullptr;
};

// The clock's time at the start of an instruction, before which its block has cost `spent`.
struct ReadTime {
  Operand d;
  Cost spent = 0;
};

// The bytes from base + offset on.
struct Access {
  Operand base;
  Word offset = 0;
  std::uint8_t bytes = 0;

  bool operator==(const Access&) const = default;
};

// Exits unless the access is allowed. Every load and store has one before it.
struct Claim {
  Access access;
  bool stores = false;
  // False where an earlier claim has checked this one's bounds too, by widening its own check with the
  // margins below.
  bool checks_bounds = true;
  // Whether it checks and leaves stamps; see environment.hpp.
  bool stamps = false;
  Word margin_below = 0;
  Word margin_above = 0;
  std::uint32_t exit = 0;
};

// These two move a word or some lanes of a vector. A load clears the other lanes.
struct Load {
  Operand d;
  Access access;
  bool is_signed = false;
};

struct Store {
  Operand source;
  Access access;
};

struct ExitIf {
  Condition condition;
  std::uint32_t exit = 0;
};

// The temporaries that are needed after a call.
struct Live {
  RegisterSet words;
  VectorSet vectors;
};

// Calls a helper, and exits if that refuses. `helper` and `live` are numbered among the routine's.
struct CallHelper {
  std::uint32_t helper = 0;
  std::uint32_t live = 0;
  std::uint32_t exit = 0;
};

// Calls a pure function that the IR lacks.
struct CallFunction {
  std::uintptr_t address() const {
    return bound != nullptr ? reinterpret_cast<std::uintptr_t>(bound)
                            : reinterpret_cast<std::uintptr_t>(function);
  }

  Operand d;
  WordFunction function = nullptr;
  std::array<Operand, 3> sources;
  std::uint32_t live = 0;
  // If this is set, it is called in place of `function`, and gets the context after the sources.
  core::BoundFunction bound = nullptr;
  const void* context = nullptr;
};

// Notes that some instructions have been executed: those of a block, or those before one of its exits.
struct Count {
  // An index into Routine::counted.
  std::uint32_t counter = 0;
};

// The rest end a block. Without one of them it goes on to the next block, as it does after a branch that is
// not taken. `from` is the instruction that jumps.

struct Jump {
  std::uint32_t from = 0;
  std::uint32_t target = 0;
  // The program will probably come back to the next block.
  bool is_call = false;
};

struct Branch {
  Condition condition;
  std::uint32_t from = 0;
  std::uint32_t target = 0;
};

// The target is below the routine's instruction count.
struct JumpIndirect {
  Operand target;
  std::uint32_t from = 0;
};

// Ends the run before an instruction that is the engine's to do.
struct Leave {
  std::uint32_t address = 0;
};

using Op = std::variant<Move, Compute, ReadLanes, WriteLanes, LookUp, ReadTime, Claim, Load, Store, ExitIf,
                        CallHelper, CallFunction, Count, Jump, Branch, JumpIndirect, Leave>;

struct Exit {
  enum class Kind : std::uint8_t {
    // The instruction is the engine's to do.
    leaves,
    // Compiled code assumed too much, and the interpreter may be able to do the instruction.
    gives_up,
    // Not a failure: an unrolled loop has ended, and the program goes on at the address.
    jumps,
  };

  Kind kind = Kind::leaves;
  std::uint32_t address = 0;
  // What the block has cost up to that address.
  Cost spent = 0;
  // Writes the registers that the block's earlier instructions have changed.
  std::vector<Op> ops;
  // In a loop that logs its iterations (*laps*) together, the time since the present lap began.
  std::optional<std::uint32_t> into_lap;
};

struct Block {
  std::uint32_t address = 0;
  // The cost of all its instructions, without that of a jump to it.
  Cost cost = 0;
  std::uint32_t first_op = 0;
  std::uint32_t end_op = 0;
  // For a loop that logs its iterations together (TakenJump), the time of one without its landing. Otherwise
  // 0.
  std::uint32_t lap_time = 0;
  // The instruction of such a loop that jumps back.
  std::uint32_t lap_end = 0;
  // An indirect jump is likely to land here.
  bool is_entry_point = false;
};

// A target's own code for an instruction that has no symbolic meaning. It leaves the environment alone.
struct Helper {
  static constexpr Cost refusal = -1;
  // Returns what the instruction cost on top or, having changed nothing, `refusal`.
  using Function = Cost (*)(void* context, const void* argument) noexcept;

  Function function = nullptr;
  const void* argument = nullptr;
  // The guest's registers that it may use, which it finds in the run's array.
  RegisterSet read;
  RegisterSet written;
  // Unless this is set, the function gives only 0 or `refusal`.
  bool cost_varies = false;
};

// What a routine needs to know of its target.
struct Conventions {
  // An access must lie below this, and be aligned to its size.
  std::uint32_t memory_size = 0;
  // With a window, `memory_size` does not apply: data addresses have 16 bits, need only be even, and must lie
  // in the environment's window.
  bool has_window = false;
  // Threads share the memory, so accesses check and leave stamps.
  bool has_stamps = false;
  // A load leaves its stamp even if nothing uses its value.
  bool stamps_every_load = false;
  bool logs_jumps = false;
  bool counts_instructions = false;
  // Registers that never move into the host's. All that are read or written as lanes must be among them.
  RegisterSet kept_in_memory;
  // The *landing cost* of each address: what a jump to it costs on top. It is 0 beyond the end of this list.
  std::vector<Cost> landing_costs;

  Cost landing_cost_of(std::uint32_t address) const {
    return address < landing_costs.size() ? landing_costs[address] : 0;
  }

  std::uint32_t longest_landing() const {
    std::uint32_t longest = 0;
    for (const Cost cost : landing_costs) longest = std::max(longest, time_of(cost));
    return longest;
  }
};

struct Routine : Conventions {
  static constexpr std::uint32_t no_block = UINT32_MAX;

  // In the order of their addresses. The last is at the instruction count, and leaves.
  std::vector<Block> blocks;
  // For each address, the block that begins there.
  std::vector<std::uint32_t> block_at;
  std::vector<Op> ops;
  std::vector<Exit> exits;
  std::vector<Vector> constants;
  std::vector<Helper> helpers;
  std::vector<Live> live_at_calls;
  // For each counter, the addresses of the instructions that it stands for.
  std::vector<std::vector<std::uint32_t>> counted;

  std::uint32_t instruction_count() const { return static_cast<std::uint32_t>(block_at.size() - 1); }
  std::span<const Op> ops_of(const Block& block) const {
    return {ops.begin() + block.first_op, ops.begin() + block.end_op};
  }
};

// The rest looks into an operation of any kind, const or not.

// Null for an operation without a result.
template <class AnyOp>
auto* destination_of(AnyOp& op) {
  using Pointer = std::conditional_t<std::is_const_v<AnyOp>, const Operand*, Operand*>;
  return std::visit(
      [](auto& each) -> Pointer {
        if constexpr (requires { each.d; }) return &each.d;
        return nullptr;
      },
      op);
}

// Null for an operation that cannot fail.
template <class AnyOp>
auto* exit_of(AnyOp& op) {
  using Pointer = std::conditional_t<std::is_const_v<AnyOp>, const std::uint32_t*, std::uint32_t*>;
  return std::visit(
      [](auto& each) -> Pointer {
        if constexpr (requires { each.exit; }) return &each.exit;
        return nullptr;
      },
      op);
}

void for_each_source(auto& op, auto visit) {
  std::visit(
      [&]<class Each>(Each& each) {
        if constexpr (requires { each.source; }) visit(each.source);
        if constexpr (requires { each.index; }) visit(each.index);
        if constexpr (requires { each.access; }) visit(each.access.base);
        if constexpr (requires { each.condition; }) visit(each.condition.a), visit(each.condition.b);
        if constexpr (std::is_same_v<const Each, const JumpIndirect>) visit(each.target);
        if constexpr (requires { each.sources; })
          for (auto& source : each.sources)
            if (source.kind != Operand::Kind::none) visit(source);
      },
      op);
}

// The direct target of a jump or branch.
inline const std::uint32_t* target_of(const Op& op) {
  if (const auto* jump = std::get_if<Jump>(&op)) return &jump->target;
  if (const auto* branch = std::get_if<Branch>(&op)) return &branch->target;
  return nullptr;
}

template <class... Kinds>
bool holds(const Op& op) {
  return (std::holds_alternative<Kinds>(op) || ...);
}

// One operation a line, for tests and for reading what an instruction has become.
std::string print(const Routine& routine);

// Throws std::logic_error, which names the operation, if the routine breaks a rule of this file.
void verify(const Routine& routine);

}  // namespace tilevm::jit
