#include "tilevm/emulator/wse/pe/queues.hpp"

#include "tilevm/emulator/wse/pe/tasks.hpp"
#include "tilevm/emulator/wse/state/origins.hpp"

namespace tilevm::wse {
namespace {

// A colour that no queue is bound to gets the depth of the shallowest queue.
unsigned delivery_capacity(const Chip& chip, const Pe& pe, unsigned colour) {
  const unsigned queue = pe.queues.input_of[colour];
  return chip.ramp_cycles + (queue == Queues::no_queue ? chip.input_depths.back() : chip.input_depths[queue]);
}

// Looks up a colour's input queue again, and gives the colour's delivery pipe that queue's depth.
void rebind_input(const Chip& chip, Pe& pe, unsigned colour) {
  if (colour >= colour_count) return;
  const auto inputs = std::span(pe.queues.colours).first(queue_count);
  const auto queue = std::ranges::find(inputs, colour);
  pe.queues.input_of[colour] = queue == inputs.end() ? Queues::no_queue : queue - inputs.begin();
  fit_delivery_pipe(chip, pe, colour);
}

}  // namespace

void fit_delivery_pipe(const Chip& chip, Pe& pe, unsigned colour) {
  if (const Lane* lane = pe.router.lanes[colour]; lane != nullptr && lane->delivery)
    lane->delivery->set_capacity(delivery_capacity(chip, pe, colour));
}

Pipe& delivery_pipe(Tick& tick, unsigned colour) {
  Pipe*& pipe = tick.lane(colour).delivery;
  if (pipe == nullptr)
    pipe = Pipe::make(tick.results.arena, delivery_capacity(tick.chip(), tick.pe, colour),
                      tick.chip().deepest_queue);
  return *pipe;
}

Pipe& sending_pipe(Tick& tick, unsigned colour, unsigned depth) {
  Pipe*& pipe = tick.lane(colour).inputs[ramp];
  if (pipe == nullptr) pipe = Pipe::make(tick.results.arena, 0, tick.chip().deepest_queue);
  // The pipe holds the queue, the wavelet that is being made, and those on the ramp.
  pipe->set_capacity(depth + 1 + tick.chip().ramp_cycles);
  return *pipe;
}

void bind_queue(Tick& tick, unsigned queue, unsigned colour) {
  Pe& pe = tick.pe;
  const unsigned before = pe.queues.colours[queue];
  if (before == colour) return;
  if (const Pipe* pipe = pipe_of_queue(pe, queue);
      queue >= queue_count && tick.chip().generation == 3 && pipe != nullptr && !pipe->empty()) {
    if (PendingDiagnostic* warning =
            tick.warn(WarningKind::queue_rebound,
                      "output queue {} is given colour {} while it holds wavelets of colour {}",
                      queue - queue_count, colour, before))
      warning->advice = "a real PE would send them on the new colour: wait for @queue_flush first";
  }
  pe.queues.colours[queue] = static_cast<std::uint8_t>(colour);
  if (queue >= queue_count) return;
  rebind_input(tick.chip(), pe, before);
  rebind_input(tick.chip(), pe, colour);
}

const Pipe* pipe_of_queue(const Pe& pe, unsigned queue) {
  const unsigned colour = pe.queues.colours[queue];
  const Lane* lane = colour < colour_count ? pe.router.lanes[colour] : nullptr;
  if (lane == nullptr) return nullptr;
  return queue < queue_count ? lane->delivery : lane->inputs[ramp];
}

void show_receive(Tick& tick, unsigned colour, Pipe& pipe) {
  const Origin origin =
      tick.fabric.tracks_origins ? origins_of(tick.pe, pipe, tick.results.arena).front_of(pipe) : Origin{};
  Effect& effect = tick.effects->emplace_back(Effect::received(colour, pipe.front().payload));
  effect.sender = origin.core;
  effect.sent_at = origin.cycle;
}

void note_origin(Tick& tick, Pipe& pipe) {
  origins_of(tick.pe, pipe, tick.results.arena).push({tick.fabric.core_of(tick.pe), tick.now});
}

void show_send(Tick& tick, unsigned colour, Word payload) {
  tick.effects->push_back(Effect::sent(colour, payload));
}

void finish_flushes(Tick& tick) {
  Queues& queues = tick.pe.queues;
  each_bit(tick.pe.flushing, [&](unsigned queue) {
    if (const Pipe* pipe = pipe_of_queue(tick.pe, queue); pipe != nullptr && !pipe->empty()) return;
    tick.pe.flushing &= ~(1U << queue);
    queues.flushed |= 1U << queue;
    raise_teardown_task(tick, 0);
  });
}

}  // namespace tilevm::wse
