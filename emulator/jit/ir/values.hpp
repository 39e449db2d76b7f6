#pragma once

// Symbolic words and vectors. A meaning computes with them as it does with real ones (isa/core/values.hpp),
// and a recorder notes what it computed.

#include "tilevm/emulator/jit/ir/routine.hpp"

namespace tilevm::jit {

class Recorder;

// A constant, or the result of an operation that a recorder has.
struct Value {
  Value(Word constant = 0) : operand(Operand::immediate(constant)) {}
  Value(Recorder* owner, Operand result)
      : recorder(result.is_immediate() ? nullptr : owner), operand(result) {}

  bool is_constant() const { return recorder == nullptr; }
  // The value of a constant.
  Word bits() const { return operand.value; }
  bool operator==(const Value&) const = default;

  Recorder* recorder = nullptr;
  Operand operand;
};

struct VectorValue {
  VectorValue(const Vector& lanes = {}) : constant(lanes) {}
  VectorValue(Recorder* owner, Operand result);

  bool is_constant() const { return recorder == nullptr; }
  bool operator==(const VectorValue&) const = default;

  // Without a recorder it is `constant`, and with one `operand`.
  Recorder* recorder = nullptr;
  Operand operand;
  Vector constant;
};

inline Value symbolic(Value value) { return value; }
inline VectorValue symbolic(const VectorValue& value) { return value; }
inline Word constant_of(Value value) { return value.bits(); }
inline const Vector& constant_of(const VectorValue& value) { return value.constant; }

// These give the simplest value that is equal to the function of the sources.
Value simplified(Function applied, Value a, Value b = 0, Value c = 0);
Operand simplified(Recorder& recorder, Function applied, std::array<Operand, 3> sources);

inline Operand operand_in(Recorder&, Value value) { return value.operand; }
Operand operand_in(Recorder& recorder, const VectorValue& value);

// A call of a function that the IR lacks.
Value called(WordFunction applied, Value a, Value b = 0, Value c = 0);
// What core::call_bound is for concrete values.
Value call_bound(core::BoundFunction function, const void* context, Value a, Value b, Value c);

template <class F>
auto on_vectors(const auto&... sources) {
  using Result = std::conditional_t<std::is_same_v<ResultOf<F>, Word>, Value, VectorValue>;
  Recorder* recorder = nullptr;
  ((recorder = sources.is_constant() ? recorder : sources.recorder), ...);
  if (recorder == nullptr) return Result(F::of(constant_of(sources)...));
  return Result(recorder, simplified(*recorder, function<F>, {operand_in(*recorder, sources)...}));
}

// What core::compute is for concrete values. A function that the IR lacks is run symbolically if its `of` is
// a template, and is called otherwise.
template <class F, class... Sources>
  requires(!(core::Concrete<Sources> && ...))
auto compute(const Sources&... sources) {
  if constexpr (is_function<F>) {
    if constexpr (position_of(function<F>) < WordFunctions::size)
      return simplified(function<F>, symbolic(sources)...);
    else
      return on_vectors<F>(symbolic(sources)...);
  } else if constexpr (requires { F::of(symbolic(sources)...); }) {
    return symbolic(F::of(symbolic(sources)...));
  } else {
    return called(on_three_words<F>, symbolic(sources)...);
  }
}

inline Value operator+(Value a, Value b) { return compute<core::Add>(a, b); }
inline Value operator-(Value a, Value b) { return compute<core::Subtract>(a, b); }
inline Value operator*(Value a, Value b) { return compute<core::Multiply>(a, b); }
inline Value operator&(Value a, Value b) { return compute<core::And>(a, b); }
inline Value operator|(Value a, Value b) { return compute<core::Or>(a, b); }
inline Value operator^(Value a, Value b) { return compute<core::Xor>(a, b); }
inline Value operator~(Value a) { return a ^ ~0U; }
// As for a Word, with a count below 32.
inline Value operator<<(Value a, Value count) { return compute<core::ShiftLeft>(a, count); }
inline Value operator>>(Value a, Value count) { return compute<core::ShiftRight>(a, count); }

inline VectorValue operator&(const VectorValue& a, const VectorValue& b) { return compute<lanes::And>(a, b); }
inline VectorValue operator|(const VectorValue& a, const VectorValue& b) { return compute<lanes::Or>(a, b); }
inline VectorValue operator^(const VectorValue& a, const VectorValue& b) { return compute<lanes::Xor>(a, b); }

// A value as base + offset, where the base is 0 for a constant.
struct Sum {
  Value base;
  Word offset = 0;
};
Sum split_sum(Value value);

}  // namespace tilevm::jit
