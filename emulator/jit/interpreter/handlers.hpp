#pragma once

// What each operation does in the interpreter. Code is an array of *slots*, each with a handler and its
// operands, and each handler tail-calls the next. Only interpreter.cpp includes this.

#include <cstring>

#include "tilevm/emulator/jit/ir/routine.hpp"

namespace tilevm::jit::interpreter {

struct Slot;

// The arrays in which an operand can be.
enum Area : std::uint8_t { in_state, in_temporaries, in_vectors, in_constants, in_shared, area_count };

// What a run needs besides the handlers' own arguments.
struct Frame {
  std::array<const void*, area_count> areas;
  Environment* environment;
  // By address, each instruction's first slot, and the extra cost of jumping to it.
  const Slot* const* entries;
  const Cost* landing_costs;
  Cost helper_cost;
  Word memory_size;
  bool has_window;
  bool logs_jumps;
};

using Handler = Progress (*)(const Slot* slot, Word* registers, Cost clock, std::uint32_t limit,
                             Frame& frame);

// The positions of a slot's operands. An access has its base as `a` and its offset as `c`, and a store has
// its data as `b`.
enum Position : std::uint8_t { d, a, b, c };

struct Slot {
  Handler handler = nullptr;
  // In an instruction's last slot, the instruction's cost. Otherwise 0.
  Cost cost = 0;
  union {
    const std::uint16_t* table = nullptr;
    WordFunction function;
    core::BoundFunction bound;
    Helper::Function helper;
  };
  union {
    const void* argument = nullptr;
    // Whether a claim checks and leaves stamps.
    bool stamps;
  };
  // Byte offsets into the areas, or plain numbers.
  std::array<Word, 4> values{};
  std::array<Area, 4> areas{};
  std::uint32_t address = 0;
};

// How a handler finds an operand. The first two save a look at the slot's area, and cover most operations.
enum class Mode : std::uint8_t { state, immediate, anywhere };

template <Mode mode>
[[gnu::always_inline]] inline void* locate(const Slot* slot, Position position, Word* registers,
                                           Frame& frame) {
  void* area = mode == Mode::state ? registers : const_cast<void*>(frame.areas[slot->areas[position]]);
  return static_cast<std::uint8_t*>(area) + slot->values[position];
}

template <class Type, Mode mode = Mode::anywhere>
[[gnu::always_inline]] inline Type get(const Slot* slot, Position position, Word* registers, Frame& frame) {
  if constexpr (mode == Mode::immediate) {
    return slot->values[position];
  } else {
    Type value;
    std::memcpy(static_cast<void*>(&value), locate<mode>(slot, position, registers, frame), sizeof value);
    return value;
  }
}

template <Mode mode = Mode::anywhere>
[[gnu::always_inline]] inline void put(const Slot* slot, Word* registers, Frame& frame, const auto& value) {
  std::memcpy(locate<mode>(slot, d, registers, frame), &value, sizeof value);
}

// Makes a handler of a function that returns false to end the run before its instruction. The clock only
// moves in an instruction's last slot, so only there can it reach the limit.
template <auto step>
Progress then_next(const Slot* slot, Word* registers, Cost clock, std::uint32_t limit, Frame& frame) {
  bool goes_on = false;
  [[clang::always_inline]] goes_on = step(slot, registers, clock, frame);
  if (!goes_on) [[unlikely]]
    return {slot->address, clock};
  clock += slot->cost;
  ++slot;
  if (time_of(clock) >= limit) [[unlikely]]
    return {slot->address, clock};
  [[clang::musttail]] return slot->handler(slot, registers, clock, limit, frame);
}

// Applies the function F to the slot's sources. `first` is the mode of the destination and the first source,
// and `rest` that of the others.
template <class F, Mode first, Mode rest>
[[gnu::always_inline]] inline auto apply(const Slot* slot, Word* registers, Frame& frame) {
  return [&]<std::size_t... index>(std::index_sequence<index...>) __attribute__((always_inline)) {
    return F::of(get < std::tuple_element_t<index, SourcesOf<F>>,
                 index == 0 ? first : rest > (slot, static_cast<Position>(a + index), registers, frame)...);
  }(std::make_index_sequence<arity_of<F>>{});
}

template <class F, Mode first, Mode rest>
bool compute_step(const Slot* slot, Word* registers, Cost, Frame& frame) {
  put<first>(slot, registers, frame, apply<F, first, rest>(slot, registers, frame));
  return true;
}

template <Mode destination, Mode source>
bool move_step(const Slot* slot, Word* registers, Cost, Frame& frame) {
  put<destination>(slot, registers, frame, get<Word, source>(slot, a, registers, frame));
  return true;
}

// Copies lanes to a vector, whose other lanes it clears, or from one.
template <unsigned count, bool to_vector>
bool lanes_step(const Slot* slot, Word* registers, Cost, Frame& frame) {
  const auto moved = get<std::array<Word, count>>(slot, a, registers, frame);
  if (to_vector) put(slot, registers, frame, Vector{});
  put(slot, registers, frame, moved);
  return true;
}

inline bool look_up_step(const Slot* slot, Word* registers, Cost, Frame& frame) {
  put(slot, registers, frame, Word{slot->table[get<Word>(slot, a, registers, frame)]});
  return true;
}

inline bool time_step(const Slot* slot, Word* registers, Cost clock, Frame& frame) {
  put(slot, registers, frame, time_of(clock));
  return true;
}

// The interpreter's blocks are single instructions.
inline bool count_step(const Slot* slot, Word*, Cost, Frame& frame) {
  ++frame.environment->executions[slot->address];
  return true;
}

inline bool nothing_step(const Slot*, Word*, Cost, Frame&) { return true; }
inline bool leave_step(const Slot*, Word*, Cost, Frame&) { return false; }

template <class Test>
bool guard_step(const Slot* slot, Word* registers, Cost, Frame& frame) {
  return apply<Test, Mode::anywhere, Mode::anywhere>(slot, registers, frame) == 0;
}

// Calls.

inline bool function_step(const Slot* slot, Word* registers, Cost, Frame& frame) {
  const auto source = [&](Position position) { return get<Word>(slot, position, registers, frame); };
  put(slot, registers, frame, slot->function(source(a), source(b), source(c)));
  return true;
}

inline bool bound_function_step(const Slot* slot, Word* registers, Cost, Frame& frame) {
  const auto source = [&](Position position) { return get<Word>(slot, position, registers, frame); };
  put(slot, registers, frame, slot->bound(source(a), source(b), source(c), slot->argument));
  return true;
}

inline bool helper_step(const Slot* slot, Word*, Cost, Frame& frame) {
  frame.helper_cost = slot->helper(frame.environment->context, slot->argument);
  return frame.helper_cost != Helper::refusal;
}

// Comes just before the last slot of an instruction whose helper has a cost of its own.
inline Progress charge_helper(const Slot* slot, Word* registers, Cost clock, std::uint32_t limit,
                              Frame& frame) {
  [[clang::musttail]] return slot[1].handler(slot + 1, registers, clock + frame.helper_cost, limit, frame);
}

// Memory.

template <Mode mode>
[[gnu::always_inline]] inline Word address_of(const Slot* slot, Word* registers, Frame& frame) {
  const Word address = get<Word, mode>(slot, a, registers, frame) + slot->values[c];
  // With a window (Conventions::has_window), addresses have 16 bits.
  return frame.has_window ? address & 0xffff : address;
}

// Records an access in the stamps. Returns false if a conflicting access with a later time has already run.
template <bool stores>
[[gnu::always_inline]] inline bool stamp_all(std::span<Stamp> stamps, std::uint32_t now) {
  for (Stamp& stamp : stamps) {
    if ((stores ? stamp.touched : stamp.written) > now) return false;
    stamp.touched = std::max(stamp.touched, now);
    if (stores) stamp.written = now;
  }
  return true;
}

// Whether an access may go ahead: it must be aligned, in bounds, and in time order with other threads'
// accesses.
template <Word bytes, bool stores>
[[gnu::always_inline]] inline bool claim(const Slot* slot, Word address, std::uint32_t now, Frame& frame) {
  const Environment& environment = *frame.environment;
  if (frame.has_window) {
    const Word end = address + bytes;
    return (bytes == 1 || address % 2 == 0) &&
           (end <= environment.low_end || (address >= environment.high_begin && end <= environment.high_end));
  }
  // Rotating brings a misaligned address's low bits to the top, so one comparison tests both rules.
  if (std::rotr(address, std::countr_zero(bytes)) >= frame.memory_size / bytes) return false;
  if (!slot->stamps) return true;
  Stamp* const first = environment.shadow + address / granule_bytes;
  // A split granule has a stamp for each byte. Those stamps follow the granules' in the shadow.
  if (bytes < granule_bytes && first->touched == split) [[unlikely]]
    return stamp_all<stores>({environment.shadow + frame.memory_size / granule_bytes + address, bytes}, now);
  return stamp_all<stores>({first, (bytes + granule_bytes - 1) / granule_bytes}, now);
}

template <Word bytes, bool stores>
bool claim_step(const Slot* slot, Word* registers, Cost clock, Frame& frame) {
  return claim<bytes, stores>(slot, address_of<Mode::anywhere>(slot, registers, frame), time_of(clock),
                              frame);
}

// `Stored` is an integer, or an array of lanes. A slot that `claims` stands for the claim before it too.
template <class Stored, Mode mode, bool claims>
bool load_step(const Slot* slot, Word* registers, Cost clock, Frame& frame) {
  const Word address = address_of<mode>(slot, registers, frame);
  if (claims && !claim<sizeof(Stored), false>(slot, address, time_of(clock), frame)) return false;
  Stored value;
  std::memcpy(&value, frame.environment->memory + address, sizeof value);
  if constexpr (std::is_integral_v<Stored>) {
    put<mode>(slot, registers, frame, static_cast<Word>(value));
  } else {
    put(slot, registers, frame, Vector{});
    put(slot, registers, frame, value);
  }
  return true;
}

template <class Stored, Mode mode, bool claims>
bool store_step(const Slot* slot, Word* registers, Cost clock, Frame& frame) {
  const Word address = address_of<mode>(slot, registers, frame);
  if (claims && !claim<sizeof(Stored), true>(slot, address, time_of(clock), frame)) return false;
  std::memcpy(frame.environment->memory + address, locate<mode>(slot, b, registers, frame), sizeof(Stored));
  return true;
}

// Jumps. The target is the slot's `c`.

template <Mode mode>
Progress jump(const Slot* slot, Word* registers, Cost clock, std::uint32_t limit, Frame& frame) {
  const Word target = get<Word, mode>(slot, c, registers, frame);
  clock += slot->cost + frame.landing_costs[target];
  if (frame.logs_jumps) [[unlikely]] {
    Environment& environment = *frame.environment;
    *environment.log++ = {slot->address, target, clock};
    if (environment.log == environment.log_end) return {target, clock};
  }
  if (time_of(clock) >= limit) [[unlikely]]
    return {target, clock};
  slot = frame.entries[target];
  [[clang::musttail]] return slot->handler(slot, registers, clock, limit, frame);
}

template <class Test, Mode first, Mode rest>
Progress branch(const Slot* slot, Word* registers, Cost clock, std::uint32_t limit, Frame& frame) {
  if (apply<Test, first, rest>(slot, registers, frame) != 0) [[clang::musttail]]
    return jump<Mode::immediate>(slot, registers, clock, limit, frame);
  [[clang::musttail]] return then_next<nothing_step>(slot, registers, clock, limit, frame);
}

}  // namespace tilevm::jit::interpreter
