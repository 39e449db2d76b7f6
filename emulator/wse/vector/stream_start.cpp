#include "tilevm/emulator/wse/vector/stream_start.hpp"

#include "tilevm/emulator/wse/pe/checker.hpp"
#include "tilevm/emulator/wse/pe/queues.hpp"
#include "tilevm/emulator/wse/router/messages.hpp"
#include "tilevm/emulator/wse/vector/options.hpp"

namespace tilevm::wse {
namespace {

using Kind = Cursor::Kind;

// How many cycles an operation waits for a busy microthread before it faults. Our cycles are an estimate, so
// one that is free this much later may have been free on a real PE.
constexpr unsigned microthread_grace = 64;
// An output queue no deeper than this cannot keep up with the ramp.
constexpr unsigned shallow_depth = 2;

// On WSE-3 only a queue has a colour, and the one in a descriptor counts for nothing.
void check_binding(Tick& tick, const char* direction, unsigned queue, unsigned bound, unsigned named) {
  if (bound == Queues::no_colour) {
    if (PendingDiagnostic* warning = tick.warn(WarningKind::queue_uninitialised,
                                               "{} queue {} has not been given a colour", direction, queue))
      warning->advice =
          fmt::format("a real WSE-3 would stall here: give it colour {} with @initialize_queue", named);
  } else if (PendingDiagnostic* warning = tick.warn(WarningKind::queue_has_other_colour,
                                                    "the DSD names colour {}, but {} queue {} has colour {}",
                                                    named, direction, queue, bound)) {
    warning->advice = "a WSE-3 uses the queue's colour: change one of them, or leave out .fabric_color";
  }
}

// Finds a fabric operand's colour and queue. The cursor's descriptor then has the queue, if there is one.
bool resolve_colour(Tick& tick, Cursor& cursor, bool sends) {
  const Chip& chip = tick.chip();
  const Queues& queues = tick.pe.queues;
  const char* direction = sends ? "output" : "input";
  const unsigned queue = cursor.descriptor.queue();
  unsigned colour = cursor.descriptor.colour();
  if (queue != unstated) {
    if (queue >= queue_count || (sends ? chip.output_depths : chip.input_depths)[queue] == 0) {
      tick.fault("{} has no {} queue {}", chip.name, direction, queue);
      return false;
    }
    const unsigned bound = queues.colours[sends ? queue_count + queue : queue];
    if (chip.generation == 3 && colour < colour_count && colour != bound)
      check_binding(tick, direction, queue, bound, colour);
    if (colour == unstated || (chip.generation == 3 && bound != Queues::no_colour)) colour = bound;
    if (colour == Queues::no_colour) {
      tick.fault("{} queue {} is not bound to a colour", direction, queue).advice =
          "give it one with @initialize_queue";
      return false;
    }
  }
  if (colour >= colour_count) {
    if (colour == unstated)
      tick.fault("the fabric descriptor names neither a queue nor a colour");
    else
      tick.fault("there is no colour {}: routable colours go up to {}", colour, colour_count - 1);
    return false;
  }
  if (queue == unstated && !sends && queues.input_of[colour] != Queues::no_queue)
    cursor.descriptor.address = queues.input_of[colour];
  cursor.colour = static_cast<std::uint8_t>(colour);
  return true;
}

// Says which fabric operands have two elements in a wavelet.
void choose_packing(const std::array<Cursor*, 3>& cursors) {
  const auto is_packed = [](const Cursor* cursor, bool by_default) {
    return cursor->kind == Kind::fabric && cursor->size == 2 &&
           (cursor->descriptor.simd_mode() != SimdMode::none ||
            (by_default && (cursor->descriptor.flags & flag::packs_by_default) != 0));
  };
  const bool all_can = std::ranges::all_of(
      cursors, [&](const Cursor* cursor) { return cursor->kind != Kind::fabric || is_packed(cursor, true); });
  for (Cursor* cursor : cursors) cursor->packed = is_packed(cursor, all_can);
}

// Makes the stream send a message, to the PE that the message header register names.
void address_message(Tick& tick, Stream& stream) {
  stream.sends_message = stream.sends_header = true;
  stream.header = tick.pe.settings.message_header;
  const Layout& layout = tick.fabric.layout;
  const auto [x, y] = receiver_of(stream.header);
  if (x >= layout.width || y >= layout.height)
    tick.fault("the message is for PE ({}, {}), outside the {} by {} rectangle", x, y, layout.width,
               layout.height);
}

// Binds a fabric operand's queue to its colour, and gives the cursor that colour's pipe.
void connect(Tick& tick, Stream& stream, Cursor& cursor) {
  const Chip& chip = tick.chip();
  const unsigned queue = cursor.descriptor.queue();
  if (&cursor == &stream.dest) {
    const unsigned depth =
        queue == unstated ? std::ranges::max(chip.output_depths) : chip.output_depths[queue];
    if (queue != unstated) bind_queue(tick, queue_count + queue, cursor.colour);
    stream.output = cursor.pipe = &sending_pipe(tick, cursor.colour, depth);
    stream.has_shallow_queue = depth <= shallow_depth;
    stream.ramps |= ramp_out;
    if (tick.pe.router.carries_messages(cursor.colour)) address_message(tick, stream);
  } else {
    if (queue != unstated) bind_queue(tick, queue, cursor.colour);
    stream.input = cursor.pipe = &delivery_pipe(tick, cursor.colour);
    stream.ramps |= ramp_in;
    if (tick.pe.router.carries_messages(cursor.colour)) stream.receives_message = stream.awaits_header = true;
  }
}

const Stream* stream_on_thread(const Pe& pe, unsigned thread) {
  for (const auto& stream : pe.streams)
    if (stream->thread == thread && !stream->finished) return stream;
  return nullptr;
}

// The microthread that the options name, or else the one with the number of the first queue among the
// operands, or else a free thread beyond the real ones.
unsigned pick_thread(const Pe& pe, const Stream& stream, std::uint32_t options) {
  if (const unsigned named = option::thread(options)) return named;
  for (const Cursor* cursor : {&stream.dest, &stream.first, &stream.second})
    if (cursor->kind == Kind::fabric && cursor->descriptor.queue() != unstated)
      return 1 + cursor->descriptor.queue();
  unsigned spare = 1 + microthread_count;
  while (spare + 1 < thread_count && stream_on_thread(pe, spare) != nullptr) ++spare;
  return spare;
}

// Returns false while an earlier operation still has the microthread.
bool claim_thread(Tick& tick, unsigned thread) {
  const Stream* other = stream_on_thread(tick.pe, thread);
  const unsigned waited = std::exchange(tick.pe.microthread_wait, 0);
  const char* advice =
      "start it from the earlier operation's .activate or .unblock, or give it another queue";
  if (other == nullptr) {
    if (waited == 0) return true;
    const std::string text = fmt::format("this operation had to wait for {}, which is an error on a real PE",
                                         name_of_thread(thread));
    if (tick.is_checked())
      report_finding(tick, check::Kind::microthread, text);
    else if (PendingDiagnostic* warning = tick.warn(WarningKind::microthread_reused, "{}", text))
      warning->advice = advice;
    return true;
  }
  tick.pe.microthread_wait = static_cast<std::uint8_t>(waited + 1);
  if (waited == microthread_grace) {
    PendingDiagnostic& fault =
        tick.fault("{} is still busy with an earlier operation", name_of_thread(thread));
    fault.advice = advice;
    fault.related = {other->address, fmt::format("the earlier one has done {}", progress_of(*other))};
  }
  return false;
}

std::uint8_t rank_of(const Chip& chip, const Stream& stream, std::uint32_t options) {
  auto priority = option::priority(options);
  for (const Cursor* cursor : {&stream.dest, &stream.first, &stream.second})
    if (priority == Priority::unstated && cursor->streams()) priority = cursor->descriptor.priority();
  // Published WSE-3 programs rely on their sends getting past the main thread's vector operations.
  const unsigned urgent_ramps = chip.generation == 3 ? ramp_in | ramp_out : ramp_in;
  if (priority == Priority::unstated)
    priority = (stream.ramps & urgent_ramps) != 0 ? Priority::high : Priority::low;
  return microthread_rank(priority);
}

// Records which memory the stream may touch, which the main thread must keep away from while it runs ahead.
void note_memory(Tick& tick, Stream& stream) {
  const Span everything{0, static_cast<int>(tick.chip().memory_size)};
  Span& footprint = stream.footprint = {everything.end, 0};
  const std::array cursors{&stream.dest, &stream.first, &stream.second};
  for (std::size_t place = 0; place < cursors.size(); ++place) {
    const Cursor& cursor = *cursors[place];
    // Place 0 is the destination.
    Span bytes = cursor.span(stream.length);
    if (place == 0 && stream.writes_at_end) bytes = {cursor.address, cursor.address + cursor.size};
    if (cursor.kind == Kind::fifo) {
      const int buffer = static_cast<int>(tick.load(cursor.address, 2));
      const int words = static_cast<int>(tick.load(cursor.address + offsetof(FifoRecord, buffer_words), 2));
      bytes = {std::min<int>(buffer, cursor.address),
               std::max<int>(buffer + 2 * words, cursor.address + sizeof(FifoRecord))};
    }
    if (bytes.empty()) continue;
    // Addresses wrap, so one that leaves memory may come back anywhere.
    if (!bytes.is_in_memory(tick.chip())) bytes = everything;
    const bool changes = place == 0 || cursor.kind == Kind::fifo ||
                         stream.dest.has(flag::zero_first_source | flag::zero_second_source);
    (changes ? stream.written : stream.read)[place] = bytes;
    footprint = {std::min(footprint.begin, bytes.begin), std::max(footprint.end, bytes.end)};
  }
}

bool is_plain(const Chip& chip, const Stream& stream) {
  const auto is_plain_operand = [&](const Cursor& cursor) {
    // Only the last element advances a switch, and that one always takes the general path.
    constexpr unsigned harmless = flag::kind_mask | flag::packs_by_default | flag::advance_switch |
                                  3U << flag::priority_shift | 3U << flag::simd_shift;
    if (cursor.kind == Kind::fabric) return !cursor.packed && (cursor.descriptor.flags & ~harmless) == 0;
    return cursor.kind == Kind::value ||
           (cursor.kind == Kind::linear && cursor.span(stream.length).is_in_memory(chip));
  };
  if (stream.sends_message || stream.receives_message) return false;
  return stream.on_control == OnControl::nothing && stream.dest.size != 0 && is_plain_operand(stream.dest) &&
         is_plain_operand(stream.first) && is_plain_operand(stream.second);
}

}  // namespace

Stream* start_stream(Tick& tick, const VectorOperation& operation, std::uint32_t options) {
  Pe& pe = tick.pe;
  const Chip& chip = tick.chip();
  if (tick.setting_up) {
    tick.fault("{} may not use the fabric or a FIFO", setup_symbol);
    return nullptr;
  }
  // The stream stays among the spares until nothing more can go wrong.
  std::vector<Stream*>& spares = tick.results.spare_streams;
  if (spares.empty()) spares.push_back(tick.results.arena.make<Stream>(operation));
  Stream* stream = new (spares.back()) Stream(operation);
  const std::array cursors{&stream->dest, &stream->first, &stream->second};
  for (Cursor* cursor : cursors)
    if (cursor->kind == Kind::fabric && !resolve_colour(tick, *cursor, cursor == &stream->dest))
      return nullptr;
  choose_packing(cursors);
  const bool has_two_inputs = stream->first.kind == Kind::fabric && stream->second.kind == Kind::fabric;
  if (has_two_inputs && (chip.generation == 3 || stream->first.colour == stream->second.colour)) {
    tick.fault("{}", chip.generation == 3 ? "an operation on wse3 can have only one fabric input"
                                          : "both sources of the operation read the same colour");
    return nullptr;
  }
  const bool async = (options & option::async) != 0;
  if (async) {
    stream->thread = static_cast<std::uint8_t>(pick_thread(pe, *stream, options));
    if (!claim_thread(tick, stream->thread)) return nullptr;
  }

  for (Cursor* cursor : cursors) {
    if (cursor->kind == Kind::fabric) connect(tick, *stream, *cursor);
    if (cursor->packed) stream->elements_per_cycle = 2;
  }
  // One issue moves two wavelets of packed halves, so the slot keeps up with such streams in both directions.
  stream->resources = stream->ramps | (stream->elements_per_cycle == 1 ? issue_slot : 0);
  if (stream->ramps == 0)
    stream->elements_per_cycle = chip.simd_widths[static_cast<std::size_t>(stream->function)];
  if (stream->length == endless_extent) stream->length = endless;
  stream->completion = option::completion(options);
  stream->completion_task = option::completion_task(options);
  stream->on_control = option::on_control(options);
  stream->on_control_task = option::on_control_task(options);
  stream->index = pe.next_index;
  stream->address = pe.pc;
  stream->is_plain = is_plain(chip, *stream);
  // The last element takes the general path, which also finishes the stream.
  if (stream->is_plain && !has_two_inputs && stream->length != 0)
    stream->routine_elements = stream->length - 1;
  note_memory(tick, *stream);
  if (tick.halted()) return nullptr;
  tick.fabric.make_resident(pe, stream->footprint.end);
  // The first element moves a few cycles from now, which gives the host time to fetch it.
  for (const Cursor* cursor : cursors)
    if (cursor->in_memory()) __builtin_prefetch(pe.memory + cursor->address);

  pe.ready_at += chip.stream_setup;
  stream->started_at = pe.ready_at;
  stream->ready_at = pe.ready_at + (async ? chip.microthread_start : 0);
  stream->rank = async ? rank_of(chip, *stream, options) : main_rank(pe.main_priority);
  if (async)
    tick.trace("starts microthread {}", stream->thread - 1);
  else
    pe.state = Pe::State::streaming;
  if (tick.is_checked()) [[unlikely]]
    check_stream_start(tick, *stream);
  tick.active_until(stream->ready_at);
  tick.again_at(stream->ready_at);
  pe.streams.push_back(stream, tick.results.arena);
  Stream** const place =
      std::ranges::find_if(pe.streams, [&](const Stream* other) { return other->rank < stream->rank; });
  if (place != pe.streams.end()) std::rotate(place, pe.streams.end() - 1, pe.streams.end());
  spares.pop_back();
  return stream;
}

}  // namespace tilevm::wse
