// Folds constants and applies algebraic identities to functions of words, as they are recorded.

#include "tilevm/emulator/jit/ir/recorder.hpp"

namespace tilevm::jit {
namespace {

// A function's operands, if the value is the result of that function.
struct Operands {
  Value a, b;
};

template <class F>
std::optional<Operands> operands_if(Value value) {
  const Compute* computed = value.is_constant() ? nullptr : value.recorder->computation_of(value.operand);
  if (computed == nullptr || !is<F>(computed->function)) return std::nullopt;
  return Operands{{value.recorder, computed->sources[0]}, {value.recorder, computed->sources[1]}};
}

template <class F>
std::optional<Operands> with_constant(Value value) {
  const auto operands = operands_if<F>(value);
  return operands && operands->b.is_constant() ? operands : std::nullopt;
}

// Moves a constant from the first source to the second, which is where the host's instructions take an
// immediate.
std::optional<Value> with_constant_second(Function applied, Word constant, Value other) {
  using namespace core;
  if (is<Add, Multiply, And, Or, Xor, Minimum, Maximum, Equal, NotEqual>(applied))
    return simplified(applied, other, constant);
  if (is<Below>(applied)) return constant == UINT32_MAX ? 0 : compute<NotBelow>(other, constant + 1);
  if (is<NotBelow>(applied)) return constant == UINT32_MAX ? 1 : compute<Below>(other, constant + 1);
  if (is<Less>(applied)) return constant == INT32_MAX ? 0 : compute<NotLess>(other, constant + 1);
  if (is<NotLess>(applied)) return constant == INT32_MAX ? 1 : compute<Less>(other, constant + 1);
  return std::nullopt;
}

template <class Shift>
std::optional<Value> merged_shifts(Value a, Word count) {
  const auto inner = with_constant<Shift>(a);
  if (!inner) return std::nullopt;
  const Word total = inner->b.bits() + count;
  return total < 32 ? compute<Shift>(inner->a, total) : 0;
}

template <class Associative>
std::optional<Value> merged_constants(Value a, Word constant) {
  const auto inner = with_constant<Associative>(a);
  if (!inner) return std::nullopt;
  return compute<Associative>(inner->a, Associative::of(inner->b.bits(), constant));
}

// A comparison gives 1 or 0, so testing that is the comparison itself or its opposite.
std::optional<Value> tested_comparison(Function applied, Value a, Word constant) {
  const Compute* inner = a.recorder->computation_of(a.operand);
  if (inner == nullptr || !is_comparison(inner->function)) return std::nullopt;
  if (is<core::NotEqual>(applied) && constant == 0) return a;
  const bool negates =
      (is<core::Xor>(applied) && constant == 1) || (is<core::Equal>(applied) && constant == 0);
  if (!negates) return std::nullopt;
  return simplified(opposite_of(inner->function), {a.recorder, inner->sources[0]},
                    {a.recorder, inner->sources[1]});
}

std::optional<Value> folded_constant(Function applied, Value a, Word constant) {
  using namespace core;
  const bool shifts = is<ShiftLeft, ShiftRight, ShiftRightSigned>(applied);
  if (shifts && constant >= 32) return simplified(applied, a, constant % 32);
  if (constant == 0 && (shifts || is<Add, Or, Xor>(applied))) return a;
  if (constant == 0 && is<And, Multiply, Below>(applied)) return 0;
  if (constant == UINT32_MAX && is<And>(applied)) return a;
  if (is<Multiply>(applied) && std::has_single_bit(constant)) return a << std::countr_zero(constant);
  if (is<Subtract>(applied)) return a + (0 - constant);
  if (is<Add>(applied)) return merged_constants<Add>(a, constant);
  if (is<And>(applied)) return merged_constants<And>(a, constant);
  if (is<ShiftLeft>(applied)) return merged_shifts<ShiftLeft>(a, constant);
  if (is<ShiftRight>(applied)) return merged_shifts<ShiftRight>(a, constant);
  return tested_comparison(applied, a, constant);
}

std::optional<Value> rotation(Value left, Value right) {
  const auto high = with_constant<core::ShiftLeft>(left);
  const auto low = with_constant<core::ShiftRight>(right);
  if (!high || !low || high->a != low->a || high->b.bits() + low->b.bits() != 32) return std::nullopt;
  return compute<RotateLeft>(high->a, high->b);
}

// a + (x << n) becomes one scaled addition, which the host has for n up to 3.
std::optional<Value> scaled_sum(Value a, Value b) {
  const auto shifted = with_constant<core::ShiftLeft>(b);
  if (!shifted || shifted->b.bits() > 3) return std::nullopt;
  constexpr Function scaled[] = {function<core::Add>, function<AddScaled<2>>, function<AddScaled<4>>,
                                 function<AddScaled<8>>};
  return simplified(scaled[shifted->b.bits()], a, shifted->a);
}

// Simplifies a function whose two sources are both symbolic.
std::optional<Value> fused(Function applied, Value a, Value b) {
  if (is<core::Or>(applied)) {
    const auto left_first = rotation(a, b);
    return left_first ? left_first : rotation(b, a);
  }
  if (!is<core::Add, core::Subtract>(applied)) return std::nullopt;
  // Constants move outwards, so that addresses that step through memory keep one base.
  const Sum first = split_sum(a);
  const Sum second = split_sum(b);
  if (first.offset != 0 || second.offset != 0)
    return simplified(applied, first.base, second.base) + evaluate(applied, first.offset, second.offset, 0);
  return is<core::Add>(applied) ? scaled_sum(a, b) : std::nullopt;
}

std::optional<Value> rewritten(Function applied, Value a, Value b, Value c) {
  if (is<core::Select>(applied)) {
    if (!a.is_constant()) return std::nullopt;
    return a != 0 ? b : c;
  }
  if (signature_of(applied).sources[1] == Type::none) return std::nullopt;
  if (a.is_constant()) return with_constant_second(applied, a.bits(), b);
  return b.is_constant() ? folded_constant(applied, a, b.bits()) : fused(applied, a, b);
}

Recorder* recorder_among(Value a, Value b, Value c) {
  return !a.is_constant() ? a.recorder : !b.is_constant() ? b.recorder : c.recorder;
}

}  // namespace

Sum split_sum(Value value) {
  if (value.is_constant()) return {0, value.bits()};
  const auto sum = with_constant<core::Add>(value);
  return sum ? Sum{sum->a, sum->b.bits()} : Sum{value};
}

Value simplified(Function applied, Value a, Value b, Value c) {
  Recorder* recorder = recorder_among(a, b, c);
  if (recorder == nullptr) return evaluate(applied, a.bits(), b.bits(), c.bits());
  if (const std::optional<Value> simpler = rewritten(applied, a, b, c)) return *simpler;
  std::array sources{a.operand, b.operand, c.operand};
  const Signature signature = signature_of(applied);
  for (std::size_t index = 0; index < sources.size(); ++index)
    if (signature.sources[index] == Type::none) sources[index] = {};
  return {recorder, recorder->add_computation(applied, sources, 0)};
}

Value called(WordFunction applied, Value a, Value b, Value c) {
  Recorder* recorder = recorder_among(a, b, c);
  if (recorder == nullptr) return applied(a.bits(), b.bits(), c.bits());
  return {recorder,
          recorder->add(CallFunction{.function = applied, .sources = {a.operand, b.operand, c.operand}})};
}

Value call_bound(core::BoundFunction function, const void* context, Value a, Value b, Value c) {
  Recorder* recorder = recorder_among(a, b, c);
  if (recorder == nullptr) return function(a.bits(), b.bits(), c.bits(), context);
  return {recorder,
          recorder->add(CallFunction{
              .sources = {a.operand, b.operand, c.operand}, .bound = function, .context = context})};
}

}  // namespace tilevm::jit
