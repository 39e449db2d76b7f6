#include "tilevm/emulator/wse/report/pe_copy.hpp"

namespace tilevm::wse {
namespace {

// Parts travel with their pointers, which then tell the receiver only whether another part follows.
template <class Part>
Part* get_part(Unpacker& message, Arena& arena) {
  const auto part = message.next<ByteView>();
  std::uint8_t* bytes = arena.allocate(part.size(), alignof(Part));
  std::ranges::copy(part, bytes);
  return reinterpret_cast<Part*>(bytes);
}

// Visits the pointers to the pipes that a lane takes from and sends to, of which some may be null.
void each_pipe(auto& lane, auto visit) {
  std::ranges::for_each(lane.inputs, visit);
  std::ranges::for_each(lane.outputs, visit);
  visit(lane.delivery);
}

Lane* get_lane(Unpacker& message, Arena& arena) {
  static HostLink empty_link;
  Lane* lane = get_part<Lane>(message, arena);
  each_pipe(*lane, [&](Pipe*& pipe) {
    if (pipe != nullptr) pipe = get_part<Pipe>(message, arena);
  });
  lane->downstream = {};
  if (lane->host != nullptr) lane->host = &empty_link;
  return lane;
}

Stream* get_stream(Unpacker& message, const Router& router, Arena& arena) {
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

void put_pe(Packer& message, const Pe& pe) {
  message.put(pe);
  for (const Lane* lane : pe.router.lanes) {
    if (lane == nullptr) continue;
    message.put(bytes_in(*lane));
    each_pipe(*lane, [&](const Pipe* pipe) {
      if (pipe != nullptr) message.put(pipe->bytes());
    });
  }
  for (const Stream* stream : pe.streams) message.put(bytes_in(*stream));
  for (unsigned colour = 0; colour < colour_count; ++colour)
    message.put(pe.tasks.other_entries.find(Tasks::first_handler + colour));
}

// The copy starts as a new PE, so that it has no pointer into the other process.
const Pe& get_pe(Unpacker& message, const Fabric& fabric, Arena& arena) {
  const auto original = message.next<Pe>();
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
    if (const auto handler = message.next<std::optional<std::uint16_t>>())
      pe.tasks.other_entries.set(Tasks::first_handler + colour, *handler, arena);
  return pe;
}

}  // namespace tilevm::wse
