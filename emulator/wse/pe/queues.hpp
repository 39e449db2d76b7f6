#pragma once

// A queue gives its depth to the colour that it is bound to: the wavelets themselves lie in that colour's
// pipes up and down the ramp. Queues are numbered 0 to 7 for input and 8 to 15 for output.

#include "tilevm/emulator/wse/pe/tick.hpp"

namespace tilevm::wse {

// Both create their pipe on first use. `depth` is that of the output queue.
Pipe& delivery_pipe(Tick& tick, unsigned colour);
Pipe& sending_pipe(Tick& tick, unsigned colour, unsigned depth);
// Gives the colour's delivery pipe, if it has one, the depth of its input queue.
void fit_delivery_pipe(const Chip& chip, Pe& pe, unsigned colour);

void bind_queue(Tick& tick, unsigned queue, unsigned colour);

// Null if nothing has passed through the queue.
const Pipe* pipe_of_queue(const Pe& pe, unsigned queue);

// Raises task 29 for the queues that were to be flushed and are now empty.
void finish_flushes(Tick& tick);

// The slow parts of take_wavelet and send_wavelet, which only an observer needs.
void show_receive(Tick& tick, unsigned colour, Pipe& pipe);
void show_send(Tick& tick, unsigned colour, Word payload);
void note_origin(Tick& tick, Pipe& pipe);

// The processor's end of a delivery pipe.
[[gnu::always_inline]] inline Wavelet take_wavelet(Tick& tick, unsigned colour, Pipe& pipe) {
  const Wavelet wavelet = pipe.front();
  if (tick.effects != nullptr) [[unlikely]]
    tick.call_aside([&](Tick& own) { show_receive(own, colour, pipe); });
  pipe.pop(tick.now);
  tick.moved_wavelet = true;
  if (pipe.empty()) tick.pe.router.delivered &= ~(1U << colour);
  return wavelet;
}

// The processor's end of a sending pipe. Making the wavelet takes a cycle before the ramp's.
[[gnu::always_inline]] inline void send_wavelet(Tick& tick, unsigned colour, Pipe& pipe, Wavelet wavelet) {
  pipe.push(wavelet, tick.now + 1 + tick.chip().ramp_cycles);
  Lane& lane = *tick.pe.router.lanes[colour];
  lane.waiting |= ramp_bit;
  ++lane.sent;
  tick.pe.router.busy |= 1U << colour;
  tick.moved_wavelet = true;
  if (tick.fabric.tracks_origins) [[unlikely]]
    tick.call_aside([&](Tick& own) { note_origin(own, pipe); });
  if (tick.effects != nullptr) [[unlikely]]
    tick.call_aside([&](Tick& own) { show_send(own, colour, wavelet.payload); });
}

}  // namespace tilevm::wse
