#include "tilevm/emulator/wse/report/pe_copy.hpp"

namespace tilevm::wse {
namespace {

// Parts travel with their pointers, which then tell the receiver only whether another part follows.
template <class Part>
Part* get_part(MessageReader& message, Arena& arena, std::size_t size = sizeof(Part)) {
  std::uint8_t* bytes = arena.allocate(size, alignof(Part));
  std::ranges::copy(message.get_bytes(size), bytes);
  return reinterpret_cast<Part*>(bytes);
}

// Visits the pointers to the pipes that a lane takes from and sends to, of which some may be null.
void each_pipe(auto& lane, auto visit) {
  std::ranges::for_each(lane.inputs, visit);
  std::ranges::for_each(lane.outputs, visit);
  visit(lane.delivery);
}

Lane* get_lane(MessageReader& message, Arena& arena) {
  static HostLink empty_link;
  Lane* lane = get_part<Lane>(message, arena);
  each_pipe(*lane, [&](Pipe*& pipe) {
    if (pipe != nullptr) pipe = get_part<Pipe>(message, arena, message.get<std::size_t>());
  });
  lane->downstream = {};
  if (lane->host != nullptr) lane->host = &empty_link;
  return lane;
}

Stream* get_stream(MessageReader& message, const Router& router, Arena& arena) {
  auto* stream = get_part<Stream>(message, arena);
  for (Cursor* cursor : {&stream->dest, &stream->first, &stream->second}) {
    if (cursor->kind != Cursor::Kind::fabric) continue;
    const Lane& lane = *router.lanes[cursor->colour];
    cursor->pipe = cursor == &stream->dest ? lane.inputs[ramp] : lane.delivery;
    (cursor == &stream->dest ? stream->output : stream->input) = cursor->pipe;
  }
  return stream;
}

}  // namespace

void put_pe(MessageWriter& message, const Pe& pe) {
  message.put(pe);
  for (const Lane* lane : pe.router.lanes) {
    if (lane == nullptr) continue;
    message.put(*lane);
    each_pipe(*lane, [&](const Pipe* pipe) {
      if (pipe != nullptr) message.put_list(pipe->bytes());
    });
  }
  for (const Stream* stream : pe.streams) message.put(*stream);
  for (unsigned colour = 0; colour < colour_count; ++colour)
    message.put(pe.tasks.other_entries.find(Tasks::first_handler + colour));
}

// The copy starts as a new PE, so that it has no pointer into the other process.
const Pe& get_pe(MessageReader& message, const Fabric& fabric, Arena& arena) {
  const auto original = message.get<Pe>();
  Pe& pe = *arena.make<Pe>();
  pe.x = original.x;
  pe.y = original.y;
  pe.code = fabric.code_of(fabric.core_of(pe));
  pe.state = original.state;
  pe.pc = original.pc;
  pe.task_entry = original.task_entry;
  pe.blocked_microthreads = original.blocked_microthreads;
  pe.queues = original.queues;

  pe.router = original.router;
  for (Lane*& lane : pe.router.lanes)
    if (lane != nullptr) lane = get_lane(message, arena);
  while (pe.streams.size() < original.streams.size())
    pe.streams.push_back(get_stream(message, pe.router, arena), arena);

  pe.tasks = original.tasks;
  pe.tasks.other_entries = {};
  for (unsigned colour = 0; colour < colour_count; ++colour)
    if (const auto handler = message.get<std::optional<std::uint16_t>>())
      pe.tasks.other_entries.set(Tasks::first_handler + colour, *handler, arena);
  return pe;
}

}  // namespace tilevm::wse
