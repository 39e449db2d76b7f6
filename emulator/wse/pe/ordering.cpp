#include "tilevm/emulator/wse/pe/ordering.hpp"

namespace tilevm::wse {
namespace {

// Forgetting the oldest can hide a race, but never invent one.
constexpr std::size_t most_open_accesses = 32;

static_assert(sync::fifo(36) < decltype(OpenAccess::known_to)().size());

unsigned present_thread(const Tick& tick) {
  return tick.stream != nullptr ? tick.stream->thread : main_thread;
}

void pass_knowledge(Tick& tick, unsigned from, unsigned to) {
  for (OpenAccess& open : tick.checks().open_accesses)
    if (open.known_to[from]) open.known_to.set(to);
}

// A stream that starts later learns all that the main thread knows.
void close_known_accesses(Tick& tick) {
  tick.checks().open_accesses.erase_if([&](const OpenAccess& open) {
    return open.known_to[main_thread] && std::ranges::all_of(tick.pe.streams, [&](const Stream* stream) {
             return stream->finished || open.known_to[stream->thread];
           });
  });
}

// An access learns nothing after its own turn but what others release, so by now the last one of the same
// instruction can often be joined with those before it.
void add_open_access(Tick& tick, OpenAccess added) {
  close_known_accesses(tick);
  ArenaVector<OpenAccess>& accesses = tick.checks().open_accesses;
  const auto is_alike = [&](const OpenAccess& open) {
    return open.address == added.address && open.thread == added.thread && open.writes == added.writes;
  };
  OpenAccess* previous = nullptr;
  for (OpenAccess& open : accesses) {
    if (!is_alike(open)) continue;
    const bool is_joined = previous != nullptr && previous->known_to == open.known_to &&
                           previous->elements.extend_by(open.elements);
    if (is_joined || open.elements == added.elements)
      open.elements.count = 0;
    else
      previous = &open;
  }
  if (accesses.size() == most_open_accesses) accesses.front().elements.count = 0;
  accesses.erase_if([](const OpenAccess& open) { return open.elements.count == 0; });
  added.known_to.set(added.thread);
  accesses.push_back(added, tick.results.arena);
}

void acquire_sources_of(Tick& tick, const Stream& stream) {
  for (const Cursor* source : {&stream.first, &stream.second}) {
    if (source->kind == Cursor::Kind::fifo) pass_knowledge(tick, sync::fifo(source->address), stream.thread);
    if (source->kind != Cursor::Kind::fabric) continue;
    pass_knowledge(tick, sync::fabric, stream.thread);
    pass_knowledge(tick, sync::colour(source->colour), stream.thread);
  }
}

void release_destination_of(Tick& tick, const Stream& stream) {
  if (stream.dest.kind == Cursor::Kind::fifo)
    pass_knowledge(tick, stream.thread, sync::fifo(stream.dest.address));
  if (stream.dest.kind == Cursor::Kind::fabric) pass_knowledge(tick, stream.thread, sync::fabric);
}

bool conflicts_with(const Stream& stream, Span bytes, bool writes) {
  const auto overlaps = [&](Span own) { return own.overlaps(bytes); };
  return std::ranges::any_of(stream.written, overlaps) ||
         (writes && std::ranges::any_of(stream.read, overlaps));
}

// Returns whether some stream under way may race with the access.
bool follow_rivals(Tick& tick, Span bytes, bool writes) {
  bool has_rival = false;
  for (Stream* stream : tick.pe.streams) {
    if (stream->finished || !conflicts_with(*stream, bytes, writes)) continue;
    catch_up(tick);
    stream->is_plain = false;
    has_rival = true;
  }
  return has_rival;
}

}  // namespace

// Those that receive go last, so that they learn of all that has been sent.
void catch_up(Tick& tick) {
  for (const bool receives : {false, true})
    for (Stream* stream : tick.pe.streams) {
      if (!stream->is_plain || stream->entered == stream->done ||
          ((stream->ramps & ramp_in) != 0) != receives)
        continue;
      acquire_sources_of(tick, *stream);
      const auto count =
          static_cast<std::uint32_t>(stream->done - std::exchange(stream->entered, stream->done));
      for (const Cursor* cursor : {&stream->first, &stream->second, &stream->dest}) {
        if (!cursor->in_memory()) continue;
        // The cursor stands after the last element that has moved.
        const auto last = static_cast<std::uint16_t>(cursor->address - cursor->step());
        add_open_access(tick, {Elements::walk(last, cursor->size, -cursor->step(), std::max(count, 1U)),
                               stream->address, stream->thread, cursor == &stream->dest});
      }
      release_destination_of(tick, *stream);
    }
}

void acquire(Tick& tick, unsigned object) {
  catch_up(tick);
  pass_knowledge(tick, object, present_thread(tick));
  close_known_accesses(tick);
}

void release(Tick& tick, unsigned object) {
  catch_up(tick);
  pass_knowledge(tick, present_thread(tick), object);
}

void acquire_sources(Tick& tick) {
  catch_up(tick);
  acquire_sources_of(tick, *tick.stream);
}

void order_turn(Tick& tick) {
  acquire_sources(tick);
  release_destination_of(tick, *tick.stream);
}

void release_at_end(Tick& tick) {
  acquire_sources(tick);
  release(tick, sync::host);
  for (const Cursor* source : {&tick.stream->first, &tick.stream->second})
    if (source->kind == Cursor::Kind::fabric) release(tick, sync::colour(source->colour));
}

void order_start(Tick& tick, Stream& stream) {
  catch_up(tick);
  pass_knowledge(tick, main_thread, stream.thread);
  bool may_race = false;
  for (std::size_t operand = 0; operand < stream.written.size(); ++operand) {
    if (!stream.written[operand].empty()) may_race |= follow_rivals(tick, stream.written[operand], true);
    if (!stream.read[operand].empty()) may_race |= follow_rivals(tick, stream.read[operand], false);
  }
  for (const OpenAccess& open : tick.checks().open_accesses)
    may_race |= !open.known_to[stream.thread] && conflicts_with(stream, open.elements.span(), open.writes);
  if (may_race) stream.is_plain = false;
}

// The main thread's access needs an entry only if a stream under way may come to the same bytes. Running
// ahead stops before any such access, so it is made in its own tick.
std::vector<Race> enter_access(Tick& tick, Elements elements, bool writes) {
  const auto thread = static_cast<std::uint8_t>(present_thread(tick));
  const bool needs_entry = tick.stream != nullptr || follow_rivals(tick, elements.span(), writes);
  std::vector<Race> races;
  for (const OpenAccess& open : tick.checks().open_accesses) {
    if (open.known_to[thread] || !(writes || open.writes)) continue;
    if (const std::optional<int> shared = elements.first_byte_shared_with(open.elements))
      races.push_back({open, *shared});
  }
  if (needs_entry)
    add_open_access(tick,
                    {elements, tick.stream != nullptr ? tick.stream->address : tick.pe.pc, thread, writes});
  return races;
}

}  // namespace tilevm::wse
