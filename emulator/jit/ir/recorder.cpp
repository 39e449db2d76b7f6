#include "tilevm/emulator/jit/ir/recorder.hpp"

#include <algorithm>
#include <stdexcept>

#include "tilevm/emulator/jit/ir/lower.hpp"

namespace tilevm::jit {
namespace {

// How far from its own access a claim will check bounds on behalf of later ones.
constexpr std::int32_t widest_margin = 1024;

const RegisterSet every_register = ~RegisterSet();

}  // namespace

// Registers.

Value Recorder::read(std::uint8_t number) {
  for (const auto& [constant_register, constant] : guest_.constant_registers)
    if (constant_register == number) return constant;
  return {this, registers_.read(number)};
}

VectorValue Recorder::read_lanes(std::uint8_t first, std::uint8_t count) {
  return {this, registers_.read_lanes(first, count)};
}

void Recorder::write(std::uint8_t number, Value value) {
  if (!guest_.never_read[number]) writes_.push_back({number, 0, value.operand});
}

void Recorder::write_lanes(std::uint8_t first, std::uint8_t count, const VectorValue& value) {
  if (!guest_.never_read[first]) writes_.push_back({first, count, operand_in(*this, value)});
}

Value Recorder::look_up(const std::uint16_t* table, Value index) {
  if (index.is_constant()) return table[index.bits()];
  return {this, add(LookUp{.index = index.operand, .table = table})};
}

// Memory.

Access Recorder::claim(Value address, std::uint8_t bytes, bool stores) {
  if (!stores && !stores_.empty()) throw std::logic_error("an instruction loads after it has stored");
  const Conventions& conventions = guest_.conventions;
  const auto [base, offset] = split_sum(address);
  Claim claim{.access = {base.operand, offset, bytes}, .stores = stores, .stamps = conventions.has_stamps};
  if (!conventions.has_window) {
    const bool is_known_inside =
        base.is_constant() && offset % bytes == 0 && offset / bytes < conventions.memory_size / bytes;
    claim.checks_bounds = !is_known_inside && !widen_earlier_claim(claim.access);
  }
  claim.exit = exit_before_instruction(Exit::Kind::leaves);
  claims_.push_back(add(claim).value);
  return claim.access;
}

std::vector<Claim> Recorder::claims_of_instruction() const {
  std::vector<Claim> claims;
  for (const std::uint32_t position : std::span(claims_).subspan(earlier_claims_))
    claims.push_back(std::get<Claim>(recording_.ops[position]));
  return claims;
}

// Has a claim with the same base check this access's bounds too, if there is one that proves its alignment.
bool Recorder::widen_earlier_claim(const Access& access) {
  for (const std::uint32_t position : claims_) {
    auto& earlier = std::get<Claim>(recording_.ops[position]);
    const Word bytes = earlier.access.bytes;
    const std::int32_t distance = core::as_signed(access.offset - earlier.access.offset);
    if (!earlier.checks_bounds || earlier.access.base != access.base || bytes < access.bytes ||
        distance % access.bytes != 0 || distance > widest_margin || distance < -widest_margin)
      continue;
    Word& margin = distance < 0 ? earlier.margin_below : earlier.margin_above;
    margin = std::max(margin, (static_cast<Word>(std::abs(distance)) + bytes - 1) / bytes * bytes);
    recording_.exits[earlier.exit].kind = Exit::Kind::gives_up;
    return true;
  }
  return false;
}

Operand Recorder::load(const Access& access, bool is_signed) {
  const unsigned lanes = access.bytes > sizeof(Word) ? access.bytes / sizeof(Word) : 0;
  return add(Load{.access = access, .is_signed = is_signed}, (1U << lanes) - 1);
}

std::optional<std::pair<Value, Value>> Recorder::load_pair(Value address) {
  const Access pair = claim(address, 2 * sizeof(Word), false);
  const Value low(this, load({pair.base, pair.offset, sizeof(Word)}, false));
  return std::pair(low, Value(this, load({pair.base, pair.offset + 4, sizeof(Word)}, false)));
}

void Recorder::store_pair(Value address, Value low, Value high) {
  const Access pair = claim(address, 2 * sizeof(Word), true);
  stores_.push_back({low.operand, {pair.base, pair.offset, sizeof(Word)}});
  stores_.push_back({high.operand, {pair.base, pair.offset + 4, sizeof(Word)}});
}

VectorValue Recorder::load_lanes(Value address, std::uint8_t count) {
  return {this, load(claim(address, count * sizeof(Word), false), false)};
}

void Recorder::store_lanes(Value address, std::uint8_t count, const VectorValue& value) {
  stores_.push_back({operand_in(*this, value), claim(address, count * sizeof(Word), true)});
}

// Jumps and guards.

void Recorder::jump(Value target) {
  if (target.is_constant()) return jump_if(1, target.bits());
  leave_if(compute<core::NotBelow>(target, guest_.instruction_count));
  jump_truth_ = 1;
  jump_target_ = target;
}

void Recorder::jump_if(Value truth, Word target) {
  if (truth == 0) return;
  if (target >= guest_.instruction_count) return leave_if(truth);
  jump_truth_ = truth;
  jump_target_ = target;
}

Condition Recorder::condition_of(Value truth) {
  const Compute* test = computation_of(truth.operand);
  if (test != nullptr && (is_comparison(test->function) || is<lanes::Overlap>(test->function)))
    return {test->function, test->sources[0], test->sources[1]};
  return {function<core::NotEqual>, truth.operand, Operand::immediate(0)};
}

// Tests the sources of a sum or a mask in place of its result, which then need not be computed.
Condition Recorder::cheapest(const Condition& condition) {
  const Compute* tested = computation_of(condition.a);
  if (tested == nullptr || !is<core::Equal, core::NotEqual>(condition.test) || !condition.b.is_immediate())
    return condition;
  const auto [a, b, unused] = tested->sources;
  if (is<core::Add>(tested->function) && b.is_immediate())
    return {condition.test, a, Operand::immediate(condition.b.value - b.value)};
  if (is<core::And>(tested->function) && condition.b.value == 0)
    return {is<core::Equal>(condition.test) ? function<Disjoint> : function<Overlap>, a, b};
  return condition;
}

void Recorder::guard(Value truth, Exit::Kind kind) {
  if (!truth.is_constant()) return guard(cheapest(condition_of(truth)), kind);
  // A guard that always gives up is kept, with a condition that always holds, since leaving would bypass the
  // interpreter. The interpreter's own routine must have no such guard, or it would never get past this
  // instruction.
  if (truth != 0 && kind == Exit::Kind::gives_up)
    return guard({function<core::Equal>, Operand::immediate(0), Operand::immediate(0)}, kind);
  leaves_ |= truth != 0;
}

void Recorder::guard(const Condition& condition, Exit::Kind kind) {
  for (const std::uint32_t position : guards_) {
    auto& earlier = std::get<ExitIf>(recording_.ops[position]);
    if (earlier.condition == condition) return;
    // Of two lower bounds on one value, the stricter stands for both.
    const bool may_tighten = kind == Exit::Kind::gives_up && recording_.exits[earlier.exit].kind == kind &&
                             is<core::Below>(condition.test) && earlier.condition.test == condition.test &&
                             earlier.condition.a == condition.a;
    if (may_tighten && earlier.condition.b.is_immediate() && condition.b.is_immediate()) {
      earlier.condition.b.value = std::max(earlier.condition.b.value, condition.b.value);
      return;
    }
  }
  guards_.push_back(add(ExitIf{condition, exit_before_instruction(kind)}).value);
}

// Adds one guard for all the bits that the instruction has passed to `give_up_if_any`.
void Recorder::guard_rare_bits() {
  const VectorValue bits = std::exchange(rare_bits_, {});
  const Compute* masked = bits.is_constant() ? nullptr : computation_of(bits.operand);
  if (masked != nullptr && is<lanes::And>(masked->function))
    return guard({function<lanes::Overlap>, masked->sources[0], masked->sources[1]}, Exit::Kind::gives_up);
  give_up_if(compute<lanes::Overlap>(bits, bits));
}

std::uint32_t Recorder::add_exit(Exit::Kind kind, std::uint32_t address) {
  recording_.exits.push_back({kind, address, spent_, registers_.write_backs(every_register)});
  if (const std::optional<Count> count = count_completed()) recording_.exits.back().ops.emplace_back(*count);
  return static_cast<std::uint32_t>(recording_.exits.size() - 1);
}

std::optional<Count> Recorder::count_completed() {
  if (!guest_.conventions.counts_instructions || completed_.empty()) return std::nullopt;
  routine_.counted.push_back(completed_);
  return Count{static_cast<std::uint32_t>(routine_.counted.size() - 1)};
}

std::uint32_t Recorder::exit_before_instruction(Exit::Kind kind) {
  if (exit_ == nowhere) exit_ = add_exit(kind, address_);
  if (kind == Exit::Kind::gives_up) recording_.exits[exit_].kind = kind;
  return exit_;
}

void Recorder::call_out(const Helper& helper) {
  guard_rare_bits();
  if (leaves_) return;
  const RegisterSet used = helper.read | helper.written;
  for (const Op& op : registers_.write_backs(used)) add(op);
  registers_.forget(used);
  exit_ = nowhere;
  add(CallHelper{.helper = static_cast<std::uint32_t>(routine_.helpers.size()),
                 .exit = exit_before_instruction(Exit::Kind::leaves)});
  routine_.helpers.push_back(helper);
}

// Instructions and blocks.

void Recorder::begin_block() {
  target_notes_.reset();
  recording_.ops.clear();
  recording_.exits.clear();
  notes_.clear();
  registers_.forget(every_register);
  claims_.clear();
  guards_.clear();
  spent_ = 0;
  completed_.clear();
}

void Recorder::begin_instruction(std::uint32_t address) {
  address_ = address;
  earlier_claims_ = claims_.size();
  exit_ = nowhere;
  writes_.clear();
  stores_.clear();
  jump_truth_ = 0;
  is_call_ = false;
  leaves_ = false;
}

Recorder::Flow Recorder::end_instruction(Cost cost) {
  guard_rare_bits();
  if (leaves_) return Flow::leaves;
  for (const Store& store : stores_) add(store);
  for (const auto& [first, lanes, value] : writes_)
    lanes == 0 ? registers_.write(first, value) : registers_.write_lanes(first, lanes, value);
  spent_ += cost;
  completed_.push_back(address_);
  if (!jump_truth_.is_constant()) return Flow::branches;
  return jump_truth_ == 0 ? Flow::falls_through : Flow::jumps;
}

void Recorder::exit_unless_taken(std::uint32_t otherwise) {
  const Condition not_taken = cheapest(condition_of(core::is_zero(jump_truth_)));
  guards_.push_back(add(ExitIf{not_taken, add_exit(Exit::Kind::jumps, otherwise)}).value);
  jump_truth_ = 1;
}

void Recorder::follow_branch(std::uint32_t otherwise) {
  exit_unless_taken(otherwise);
  spent_ += guest_.conventions.landing_cost_of(branch_target());
}

Recording& Recorder::end_block(const RegisterSet& unwanted) {
  for (const Op& op : registers_.write_backs(~unwanted)) add(op);
  if (const std::optional<Count> count = count_completed()) add(*count);
  if (leaves_)
    add(Leave{address_});
  else if (!jump_truth_.is_constant())
    add(Branch{condition_of(jump_truth_), address_, branch_target()});
  else if (jump_truth_ != 0 && jump_target_.is_constant())
    add(Jump{address_, branch_target(), is_call_});
  else if (jump_truth_ != 0)
    add(JumpIndirect{jump_target_.operand, address_});
  return recording_;
}

// Operations.

Operand Recorder::add(const Op& op, std::uint8_t used_lanes) {
  const Operand result{Operand::Kind::node, static_cast<Word>(recording_.ops.size())};
  Operand* destination = destination_of(recording_.ops.emplace_back(op));
  if (destination != nullptr && destination->kind == Operand::Kind::none) *destination = result;
  notes_.push_back({used_lanes});
  return result;
}

Operand Recorder::add_computation(Function applied, const std::array<Operand, 3>& sources,
                                  std::uint8_t used_lanes) {
  const Compute wanted{.function = applied, .sources = sources};
  const auto first = std::ranges::find_if(sources, &Operand::is_node);
  if (first == sources.end()) return add(wanted, used_lanes);
  for (std::uint32_t user = notes_[first->value].newest_user; user != nowhere;
       user = notes_[user].older_user) {
    const auto& known = std::get<Compute>(recording_.ops[user]);
    if (known.function == applied && known.sources == sources) return known.d;
  }
  const Operand result = add(wanted, used_lanes);
  notes_.back().older_user = std::exchange(notes_[first->value].newest_user, result.value);
  return result;
}

const Compute* Recorder::computation_of(Operand operand) const {
  return operand.is_node() ? std::get_if<Compute>(&recording_.ops[operand.value]) : nullptr;
}

const Vector* Recorder::constant_at(Operand operand) const {
  return operand.kind == Operand::Kind::constant ? &routine_.constants[operand.value] : nullptr;
}

Operand Recorder::add_constant(const Vector& constant) {
  std::vector<Vector>& constants = routine_.constants;
  const auto number = static_cast<Word>(std::ranges::find(constants, constant) - constants.begin());
  if (number == constants.size()) constants.push_back(constant);
  return {Operand::Kind::constant, number};
}

std::uint8_t Recorder::used_lanes_of(Operand vector) const {
  if (vector.is_node()) return notes_[vector.value].used_lanes;
  const Vector* constant = constant_at(vector);
  std::uint8_t used = 0;
  for (unsigned lane = 0; lane < core::vector_lanes; ++lane)
    if (constant == nullptr || (*constant)[lane] != 0) used |= 1U << lane;
  return used;
}

}  // namespace tilevm::jit
