#pragma once

// A meaning that computes only with these functions and the operators + - & | ^ ~, and never branches on a
// value, runs on words and vectors, and also on the symbolic values of emulator/jit, which compiles it.

#include <type_traits>
#include <utility>

#include "tilevm/isa/core/arithmetic.hpp"

namespace tilevm::core {

struct Vector;

// What a machine's registers hold.
template <class Machine>
using ValueOf = decltype(std::declval<Machine&>().read(0));

// A value that is known now, unlike a symbolic one.
template <class Type>
concept Concrete = std::is_integral_v<Type> || std::is_same_v<Type, Vector>;

// Applies a function of arithmetic.hpp or vector.hpp, or a machine's own.
template <class Function, Concrete... Sources>
[[gnu::always_inline]] constexpr auto compute(Sources... sources) {
  return Function::of(sources...);
}

// A pure function of three words that is known only at run time, and needs a context.
using BoundFunction = Word (*)(Word, Word, Word, const void* context);

inline Word call_bound(BoundFunction function, const void* context, Word a, Word b, Word c) {
  return function(a, b, c, context);
}

template <class Truth>
constexpr void jump_if(auto& machine, Truth truth, Word target) {
  if constexpr (!Concrete<Truth>)
    machine.jump_if(truth, target);
  else if (truth != 0)
    machine.jump(target);
}

constexpr auto shift_left(auto a, auto count) { return compute<ShiftLeft>(a, count); }
constexpr auto shift_right(auto a, auto count) { return compute<ShiftRight>(a, count); }
constexpr auto shift_right_signed(auto a, auto count) { return compute<ShiftRightSigned>(a, count); }

// Truth values are 1 and 0.
constexpr auto is_zero(auto a) { return compute<Equal>(a, 0U); }
constexpr auto is_negative(auto a) { return compute<Less>(a, 0U); }
constexpr auto negation(auto truth) { return truth ^ 1U; }
// All ones for true.
constexpr auto mask_of(auto truth) { return 0U - truth; }
constexpr auto select(auto truth, auto chosen, auto other) { return compute<Select>(truth, chosen, other); }

}  // namespace tilevm::core
