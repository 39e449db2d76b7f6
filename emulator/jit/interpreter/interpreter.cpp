#include "tilevm/emulator/jit/interpreter/interpreter.hpp"

#include "tilevm/emulator/jit/interpreter/handlers.hpp"

namespace tilevm::jit {
namespace interpreter {
namespace {

// The handlers of one function, for the three mixes of operands that have their own.
struct Variants {
  Handler on_state = nullptr;
  Handler on_state_and_immediate = nullptr;
  Handler on_anything = nullptr;
};

template <class F>
constexpr bool is_on_words = position_of(function<F>) < WordFunctions::size;
template <class F>
constexpr bool is_test = is_comparison(function<F>) || std::is_same_v<F, lanes::Overlap>;

// Three tables of handlers, by function: those that compute it, branch on it, and exit on it.
constexpr auto computers = for_each_function([]<class F>(F) {
  using enum Mode;
  Variants variants{.on_anything = then_next<compute_step<F, anywhere, anywhere>>};
  if constexpr (is_on_words<F>) variants.on_state = then_next<compute_step<F, state, state>>;
  if constexpr (is_on_words<F> && arity_of<F> == 2)
    variants.on_state_and_immediate = then_next<compute_step<F, state, immediate>>;
  return variants;
});

constexpr auto branchers = for_each_function([]<class F>(F) {
  using enum Mode;
  Variants variants;
  if constexpr (is_test<F>) variants.on_anything = branch<F, anywhere, anywhere>;
  if constexpr (is_comparison(function<F>)) {
    variants.on_state = branch<F, state, state>;
    variants.on_state_and_immediate = branch<F, state, immediate>;
  }
  return variants;
});

constexpr auto guards = for_each_function([]<class F>(F) -> Handler {
  if constexpr (is_test<F>) return then_next<guard_step<F>>;
  return nullptr;
});

// Calls `choose` with a value of the type that such an access moves.
Handler by_type(unsigned bytes, bool is_signed, auto choose) {
  switch (bytes) {
    case 1: return is_signed ? choose(std::int8_t{}) : choose(std::uint8_t{});
    case 2: return is_signed ? choose(std::int16_t{}) : choose(std::uint16_t{});
    case 4: return choose(Word{});
    case 8: return choose(std::array<Word, 2>{});
    default: return choose(std::array<Word, 4>{});
  }
}

template <bool to_vector>
Handler lane_mover(unsigned count) {
  constexpr Handler handlers[] = {then_next<lanes_step<1, to_vector>>, then_next<lanes_step<2, to_vector>>,
                                  then_next<lanes_step<4, to_vector>>, then_next<lanes_step<8, to_vector>>};
  return handlers[std::countr_zero(count)];
}

}  // namespace
}  // namespace interpreter

using namespace interpreter;

// Turns a routine's operations into slots.
class Interpreter::Builder {
 public:
  Builder(const Routine& routine, Interpreter& result) : routine_(routine), result_(result) {}

  void run() {
    for (const Vector& constant : routine_.constants)
      for (const Word lane : constant.lanes()) result_.constants_.push_back(lane);
    std::vector<std::size_t> first_slots(routine_.block_at.size());
    for (const Block& block : routine_.blocks) {
      first_slots[block.address] = slots_.size();
      add_block(block);
    }
    // No run can begin in the middle of an instruction.
    for (address_ = 0; address_ < first_slots.size(); ++address_) {
      if (routine_.block_at[address_] != Routine::no_block) continue;
      first_slots[address_] = slots_.size();
      add(then_next<leave_step>);
    }
    slots_.shrink_to_fit();
    for (const std::size_t first : first_slots) result_.entries_.push_back(&slots_[first]);
  }

 private:
  void add_block(const Block& block) {
    address_ = block.address;
    owes_helper_ = false;
    const std::size_t first = slots_.size();
    const std::span<const Op> ops = routine_.ops_of(block);
    for (std::size_t index = 0; index < ops.size(); ++index) {
      if (index + 1 < ops.size() && fuse(ops[index], ops[index + 1])) continue;
      if (holds<Jump, Branch, JumpIndirect>(ops[index])) pay_helper();
      std::visit([this](const auto& op) { add_op(op); }, ops[index]);
    }
    if (pay_helper() || slots_.size() == first) add(then_next<nothing_step>);
    slots_.back().cost = block.cost;
  }

  // Adds the slot that charges a helper's own cost, if one is due, and returns whether it was.
  bool pay_helper() {
    if (owes_helper_) add(charge_helper);
    return std::exchange(owes_helper_, false);
  }

  // A claim needs no slot of its own if its access follows at once.
  bool fuse(const Op& op, const Op& next) {
    const auto* claim = std::get_if<Claim>(&op);
    if (claim == nullptr) return false;
    const auto* load = std::get_if<Load>(&next);
    const auto* store = std::get_if<Store>(&next);
    if (claim->stores ? store && store->access == claim->access : load && load->access == claim->access)
      fused_ = claim;
    return fused_ != nullptr;
  }

  Slot& add(Handler handler) { return slots_.emplace_back(Slot{.handler = handler, .address = address_}); }

  Slot& add(Handler handler, Operand destination, const std::array<Operand, 3>& sources) {
    Slot& slot = add(handler);
    set(slot, d, destination);
    for (const Position position : {a, b, c}) set(slot, position, sources[position - a]);
    return slot;
  }

  void set(Slot& slot, Position position, Operand operand) {
    std::tie(slot.areas[position], slot.values[position]) = place_of(operand);
  }

  std::pair<Area, Word> place_of(Operand operand) {
    const Word number = operand.value;
    switch (operand.kind) {
      case Operand::Kind::word_register:
        if (operand.is_state()) return {in_state, number * sizeof(Word)};
        return {in_temporaries, (number - first_temporary) * sizeof(Word)};
      case Operand::Kind::immediate:
        result_.constants_.push_back(number);
        return {in_constants, (result_.constants_.size() - 1) * sizeof(Word)};
      case Operand::Kind::vector_register: return {in_vectors, number * sizeof(Vector)};
      case Operand::Kind::constant: return {in_constants, number * sizeof(Vector)};
      case Operand::Kind::shared: return {in_shared, number};
      default: return {};
    }
  }

  static bool is_state_or_absent(Operand operand) {
    return operand.is_state() || operand.kind == Operand::Kind::none;
  }

  Slot& add_variant(const Variants& variants, Operand destination, const std::array<Operand, 3>& sources) {
    const auto [first, second, third] = sources;
    if (is_state_or_absent(destination) && first.is_state() && is_state_or_absent(third)) {
      if (is_state_or_absent(second) && variants.on_state)
        return add(variants.on_state, destination, sources);
      if (second.is_immediate() && variants.on_state_and_immediate) {
        Slot& slot = add(variants.on_state_and_immediate, destination, {first});
        slot.values[b] = second.value;
        return slot;
      }
    }
    return add(variants.on_anything, destination, sources);
  }

  void add_access(Handler handler, const Access& access, const Claim* claim, Operand loaded, Operand stored) {
    Slot& slot = add(handler, loaded, {access.base, stored});
    slot.values[c] = access.offset;
    slot.stamps = claim != nullptr && claim->stamps;
  }

  void add_op(const Move& op) {
    using enum Mode;
    if (op.d.is_state() && op.source.is_immediate())
      add(then_next<move_step<state, immediate>>, op.d, {}).values[a] = op.source.value;
    else if (op.d.is_state() && op.source.is_state())
      add(then_next<move_step<state, state>>, op.d, {op.source});
    else
      add(then_next<move_step<anywhere, anywhere>>, op.d, {op.source});
  }

  void add_op(const Compute& op) { add_variant(computers[position_of(op.function)], op.d, op.sources); }
  void add_op(const ReadLanes& op) { add(lane_mover<true>(op.count), op.d, {Operand::word(op.first)}); }
  void add_op(const WriteLanes& op) {
    add(lane_mover<false>(op.count), Operand::word(op.first), {op.source});
  }
  void add_op(const ReadTime& op) { add(then_next<time_step>, op.d, {}); }
  void add_op(const LookUp& op) { add(then_next<look_up_step>, op.d, {op.index}).table = op.table; }

  void add_op(const Claim& op) {
    const Handler handler = by_type(op.access.bytes, false, [&]<class Stored>(Stored) -> Handler {
      if (op.stores) return then_next<claim_step<sizeof(Stored), true>>;
      return then_next<claim_step<sizeof(Stored), false>>;
    });
    add_access(handler, op.access, &op, {}, {});
  }

  void add_op(const Load& op) {
    const Claim* claim = std::exchange(fused_, nullptr);
    const Handler handler = by_type(op.access.bytes, op.is_signed, [&]<class Stored>(Stored) -> Handler {
      if (claim == nullptr) return then_next<load_step<Stored, Mode::anywhere, false>>;
      if (op.d.is_state() && op.access.base.is_state())
        return then_next<load_step<Stored, Mode::state, true>>;
      return then_next<load_step<Stored, Mode::anywhere, true>>;
    });
    add_access(handler, op.access, claim, op.d, {});
  }

  void add_op(const Store& op) {
    const Claim* claim = std::exchange(fused_, nullptr);
    const Handler handler = by_type(op.access.bytes, false, [&]<class Stored>(Stored) -> Handler {
      if (claim == nullptr) return then_next<store_step<Stored, Mode::anywhere, false>>;
      if (op.source.is_state() && op.access.base.is_state())
        return then_next<store_step<Stored, Mode::state, true>>;
      return then_next<store_step<Stored, Mode::anywhere, true>>;
    });
    add_access(handler, op.access, claim, {}, op.source);
  }

  void add_op(const ExitIf& op) {
    add(guards[position_of(op.condition.test)], {}, {op.condition.a, op.condition.b});
  }

  void add_op(const CallHelper& op) {
    const Helper& helper = routine_.helpers[op.helper];
    Slot& slot = add(then_next<helper_step>);
    slot.helper = helper.function;
    slot.argument = helper.argument;
    owes_helper_ = helper.cost_varies;
  }

  void add_op(const CallFunction& op) {
    if (op.bound == nullptr) {
      add(then_next<function_step>, op.d, op.sources).function = op.function;
      return;
    }
    Slot& slot = add(then_next<bound_function_step>, op.d, op.sources);
    slot.bound = op.bound;
    slot.argument = op.context;
  }

  void add_op(const Count&) { add(then_next<count_step>); }
  void add_op(const Jump& op) { add(jump<Mode::immediate>).values[c] = op.target; }

  void add_op(const Branch& op) {
    const auto& [test, first, second] = op.condition;
    add_variant(branchers[position_of(test)], {}, {first, second}).values[c] = op.target;
  }

  void add_op(const JumpIndirect& op) { add(jump<Mode::anywhere>, {}, {Operand{}, Operand{}, op.target}); }
  void add_op(const Leave&) { add(then_next<leave_step>); }

  const Routine& routine_;
  Interpreter& result_;
  std::vector<Slot>& slots_ = result_.slots_;
  std::uint32_t address_ = 0;
  // The claim that the next access's slot is to make.
  const Claim* fused_ = nullptr;
  bool owes_helper_ = false;
};

Interpreter::Interpreter(const Routine& routine)
    : landing_costs_(routine.landing_costs),
      memory_size_(routine.memory_size),
      has_window_(routine.has_window),
      logs_jumps_(routine.logs_jumps) {
  landing_costs_.resize(routine.block_at.size());
  Builder(routine, *this).run();
}

Interpreter::~Interpreter() = default;

Progress Interpreter::run(Word* registers, Environment& environment, Progress from,
                          std::uint32_t limit) const {
  // Temporaries are left uninitialised, since the verifier has shown that each is written before it is read.
  Word temporaries[word_registers - first_temporary];
  alignas(Vector) std::uint8_t vectors[vector_registers * sizeof(Vector)];
  Frame frame{.areas = {registers, temporaries, vectors, constants_.data(), environment.shared},
              .environment = &environment,
              .entries = entries_.data(),
              .landing_costs = landing_costs_.data(),
              .memory_size = memory_size_,
              .has_window = has_window_,
              .logs_jumps = logs_jumps_};
  const Slot* slot = entries_[from.address];
  return slot->handler(slot, registers, from.clock, limit, frame);
}

}  // namespace tilevm::jit
