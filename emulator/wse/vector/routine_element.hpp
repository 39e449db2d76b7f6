#pragma once

// The fast engine's short path for a stream's turn. An element is *routine* if its stream is plain
// (StreamState::is_plain), takes at most one wavelet for it, and does not end with it. Moving such an element
// can neither fault nor signal a task.

#include "tilevm/emulator/wse/pe/queues.hpp"
#include "tilevm/isa/wse/vector.hpp"

namespace tilevm::wse {

// With --check, a stream stops being plain once it may race.
inline bool is_routine(const Stream& stream) {
  return stream.is_plain && stream.done < stream.routine_elements;
}

// Whether the stream's wavelet has arrived, and there is room for the one that it sends. No other stream may
// have taken a wavelet in this cycle.
[[gnu::always_inline]] inline bool can_move_routine_element(Tick& tick, const Stream& stream) {
  if (const Pipe* input = stream.input) {
    if (input->empty()) return false;
    if (const unsigned left = input->travel_left(tick.now)) {
      tick.again_at(tick.now + left);
      return false;
    }
  }
  if (stream.output == nullptr) return true;
  if (!stream.has_shallow_queue || stream.queue_free_at[0] <= tick.now)
    return stream.output->has_room(tick.now);
  tick.again_at(stream.queue_free_at[0]);
  return false;
}

// An element's result, with no test for floating-point exceptions. addc16 leaves its carry in `factor`.
Word compute_routine_element(VectorFunction function, const Pe& pe, Word first, Word second, Word& factor);

[[gnu::always_inline]] inline void move_routine_element(Tick& tick, Stream& stream) {
  using enum Cursor::Kind;
  const auto read = [&](Cursor& source) __attribute__((always_inline)) {
    if (source.kind == linear) {
      // The PEs of a tile take turns, so the host sees no pattern in their addresses by itself.
      __builtin_prefetch(tick.pe.memory + source.address + 32);
      return tick.read_memory(std::exchange(source.address, source.address + source.step()), source.size);
    }
    if (source.kind == value) return source.value;
    const Word payload = take_wavelet(tick, source.colour, *source.pipe).payload;
    return source.size == 4 ? payload : payload & 0xffff;
  };
  Cursor& dest = stream.dest;
  Word result = stream.accumulates ? dest.value : read(stream.first);
  if (stream.function > VectorFunction::fmovs) {
    const Word second = read(stream.second);
    // Reductions and halo exchanges mostly add singles.
    result = stream.function == VectorFunction::fadds
                 ? compute(VectorFunction::fadds, HalfFormat::numbered(0), result, second, 0)
                 : compute_routine_element(stream.function, tick.pe, result, second, stream.factor);
  }
  ++stream.done;

  if (dest.kind == linear) {
    tick.write_memory(std::exchange(dest.address, dest.address + dest.step()), dest.size, result);
  } else if (dest.kind == value) {
    dest.value = result;
  } else {
    send_wavelet(tick, dest.colour, *dest.pipe, {result});
    if (stream.has_shallow_queue)
      stream.queue_free_at = {stream.queue_free_at[1], tick.now + tick.chip().shallow_queue_cycles};
  }
  if (tick.profiler != nullptr) [[unlikely]]
    tick.call_aside([&](Tick& own) { own.profiler->stream_moved(own, stream, true); });
}

}  // namespace tilevm::wse
