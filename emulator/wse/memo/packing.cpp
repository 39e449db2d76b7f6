#include "tilevm/emulator/wse/memo/packing.hpp"

#include "tilevm/emulator/wse/pe/queues.hpp"
#include "tilevm/emulator/wse/router/links.hpp"

namespace tilevm::wse {
namespace {

constexpr std::array operands{&Stream::dest, &Stream::first, &Stream::second};

Cycle time_from(Cycle since, Cycle cycle) { return std::max(cycle, since) - since; }

bool is_fabric(const Cursor& cursor) { return cursor.kind == Cursor::Kind::fabric; }
bool sends_control(const Stream& stream) { return is_fabric(stream.dest) && stream.dest.has(flag::control); }

// Whether each turn of the stream moves one wavelet for each fabric operand, and DeferredMoves can compute
// it.
bool can_be_deferred(const Stream& stream, const Chip& chip) {
  const auto is_deferrable = [&](const Cursor& cursor) {
    constexpr unsigned changes_data = flag::wavelet_index_offset | flag::control_transform |
                                      flag::zero_first_source | flag::zero_second_source;
    if (is_fabric(cursor))
      return !cursor.has(changes_data) && cursor.packed == (stream.elements_per_cycle == 2);
    // v.put16 sends all of its register.
    if (cursor.kind == Cursor::Kind::value) return cursor.size != 2 || cursor.value <= UINT16_MAX;
    return cursor.kind != Cursor::Kind::fifo;
  };
  // A control wavelet's payload becomes part of the control state, so it must be known before its tick.
  const bool copies_one_word = stream.length == 1 && stream.function <= VectorFunction::fmovs &&
                               stream.first.size == sizeof(Word) && !is_fabric(stream.first);
  // An operand that leaves memory has all of it as its footprint.
  const bool stays_in_memory =
      stream.footprint.end - stream.footprint.begin < static_cast<int>(chip.memory_size);
  return stays_in_memory && stream.length != 0 && !stream.drops_data && !stream.sends_message &&
         !stream.receives_message && (copies_one_word || !sends_control(stream)) &&
         is_deferrable(stream.dest) && is_deferrable(stream.first) && is_deferrable(stream.second);
}

// Whether the order in which two streams pay could matter.
bool must_keep_order(const Stream& one, const Stream& other) {
  const auto share_colour = [](const Cursor& own, const Cursor& others) {
    return is_fabric(own) && is_fabric(others) && own.colour == others.colour;
  };
  for (const Cursor* source : {&one.first, &one.second})
    if (share_colour(*source, other.first) || share_colour(*source, other.second)) return true;
  return share_colour(one.dest, other.dest) || interferes(one, other) || interferes(other, one);
}

// Fills in the fields of the state that follow from the rest.
void derive_facts(ControlState& state) {
  const Setup& setup = *state.setup;
  Cycle longest = state.datapath_from.value_or(0);
  for (const QueuedWavelet& wavelet : state.wavelets) longest = std::max<Cycle>(longest, wavelet.arrival);
  bool is_memoisable =
      state.activity != Pe::State::halted && setup.unmasked_exceptions == 0 && state.microthread_wait == 0;
  std::array<const Stream*, memoised_seats> seated{};
  state.command_seat = no_seat;
  for (std::size_t place = 0; place < state.streams.size(); ++place) {
    const Stream& stream = state.streams[place]->stream;
    longest = std::max({longest, stream.ready_at, stream.queue_free_at[0], stream.queue_free_at[1]});
    if (stream.finished) continue;
    const std::uint8_t seat = state.seats[place];
    // A stream of the main thread's own rank goes by whether the cycle is even.
    const bool alternates = state.datapath_from && stream.rank == main_rank(setup.main_priority);
    const auto is_rival = [&](const Stream* other) {
      return other != nullptr && must_keep_order(stream, *other);
    };
    if (seat >= memoised_seats || alternates || std::ranges::any_of(seated, is_rival)) is_memoisable = false;
    if (seat >= memoised_seats) continue;
    seated[seat] = &stream;
    if (sends_control(stream) && std::exchange(state.command_seat, seat) != no_seat) is_memoisable = false;
  }
  state.longest_wait = static_cast<std::uint16_t>(longest);
  state.is_memoisable = is_memoisable;
}

void restore_setup(Tick& tick, const Setup& setup) {
  Pe& pe = tick.pe;
  pe.queues = setup.queues;
  pe.router.message_colours = setup.message_colours;
  pe.router.has_swaps = setup.has_swaps;
  pe.unmasked_exceptions = setup.unmasked_exceptions;
  pe.blocked_microthreads = setup.blocked_microthreads;
  pe.main_priority = setup.main_priority;
  auto listed = setup.lanes.begin();
  for (unsigned colour = 0; colour < colour_count; ++colour) {
    if (pe.router.lanes[colour] == nullptr) continue;
    const LaneSetup own = (setup.listed_colours >> colour & 1) != 0 ? *listed++ : LaneSetup{};
    Lane& lane = *pe.router.lanes[colour];
    lane.route = own.route;
    lane.input_positions = own.input_positions;
    lane.copied = own.copied;
    lane.message_exits = own.message_exits;
    lane.first_message_side = own.first_message_side;
    lane.waiting = 0;
    lane.refresh();
    if (own.sending_capacity != 0) sending_pipe(tick, colour, 0).set_capacity(own.sending_capacity);
    fit_delivery_pipe(tick.chip(), pe, colour);
  }
}

void restore_wavelet(Tick& tick, unsigned colour, unsigned side, Wavelet wavelet, Cycle arrival) {
  Lane& lane = tick.lane(colour);
  if (side == delivery_side) {
    output_pipe(tick, lane, colour, ramp).push(wavelet, arrival);
    tick.pe.router.delivered |= 1U << colour;
    return;
  }
  Pipe& pipe = side == ramp ? *lane.inputs[ramp] : lane.link(side, tick.chip(), tick.results.arena);
  pipe.push(wavelet, arrival);
  lane.waiting |= 1U << side;
  tick.pe.router.busy |= 1U << colour;
}

Forwarding forwarding_of_route(const Tick& tick, unsigned colour) {
  const Lane* lane = tick.pe.router.lanes[colour];
  if (lane == nullptr || lane->current.rx == 0) return {};
  const Sides outward = tick.fabric.outward_sides(tick.pe);
  return {static_cast<std::uint8_t>(std::countr_zero(lane->current.rx)),
          static_cast<Sides>(lane->current.tx & ~outward), (lane->current.tx & outward) != 0};
}

// Only a tick of the main thread, or a wavelet of another colour, can reach beyond this view.
Setup make_view(const Setup& whole, std::uint32_t colours) {
  Setup view = whole;
  view.listed_colours &= colours;
  view.lanes.clear();
  Sides exits = 0;
  auto lane = whole.lanes.begin();
  each_bit(whole.listed_colours, [&](unsigned colour) {
    const LaneSetup& own = *lane++;
    if ((colours >> colour & 1) == 0) return;
    view.lanes.push_back(own);
    for (const SwitchPosition position : own.route.positions) exits |= position.tx;
  });
  view.outward_sides &= exits;
  view.queues.colours.fill(Queues::no_colour);
  for (unsigned colour = 0; colour < colour_count; ++colour)
    if ((colours >> colour & 1) == 0) view.queues.input_of[colour] = Queues::no_queue;
  return view;
}

}  // namespace

const Setup* PePacker::describe_setup(const Tick& tick) {
  const Pe& pe = tick.pe;
  const auto other_entries = pe.tasks.other_entries.entries();
  setup_.code = pe.code;
  setup_.queues = pe.queues;
  setup_.message_colours = pe.router.message_colours;
  setup_.has_swaps = pe.router.has_swaps;
  setup_.unmasked_exceptions = pe.unmasked_exceptions;
  setup_.blocked_microthreads = pe.blocked_microthreads;
  setup_.main_priority = pe.main_priority;
  setup_.task_entries = pe.tasks.entries;
  setup_.other_entries.assign(other_entries.begin(), other_entries.end());
  setup_.warned = pe.warned;
  setup_.outward_sides = tick.fabric.outward_sides(pe);
  setup_.streaming_colours = tick.fabric.streaming_colours;
  setup_.has_host_call = tick.fabric.next_call(pe) != nullptr;
  setup_.host_colours = setup_.listed_colours = 0;
  setup_.lanes.clear();
  for (unsigned colour = 0; colour < colour_count; ++colour) {
    const Lane* lane = pe.router.lanes[colour];
    if (lane == nullptr) continue;
    if (lane->host != nullptr) setup_.host_colours |= 1U << colour;
    const Pipe* sending = lane->inputs[ramp];
    const LaneSetup own{lane->route,
                        lane->input_positions,
                        lane->copied,
                        lane->message_exits,
                        lane->first_message_side,
                        static_cast<std::uint8_t>(sending != nullptr ? sending->capacity() : 0)};
    if (own == LaneSetup{}) continue;
    setup_.listed_colours |= 1U << colour;
    setup_.lanes.push_back(own);
  }
  if (recent_setup_ == nullptr || *recent_setup_ != setup_) recent_setup_ = memo_.intern(setup_);
  return recent_setup_;
}

const Setup* PePacker::view_of(const Setup& setup, std::uint32_t colours) {
  const Setup*& view = views_[{&setup, colours}];
  if (view == nullptr) view = memo_.intern(make_view(setup, colours));
  return view;
}

// A state has the whole setup if its wavelets or its flushes may change that.
void PePacker::describe_colours(const Tick& tick, const Setup& setup, const Sequel& earlier) {
  const Pe& pe = tick.pe;
  std::uint32_t colours = earlier.colours_in_play | pe.router.busy | pe.router.delivered;
  bool changes_setup =
      pe.flushing != 0 || std::ranges::any_of(state_.wavelets, [](const QueuedWavelet& wavelet) {
        return wavelet.side != delivery_side && (wavelet.control || wavelet.advances_switch);
      });
  for (const Stream* stream : pe.streams) {
    for (const Cursor* cursor : {&stream->dest, &stream->first, &stream->second})
      if (is_fabric(*cursor)) colours |= 1U << cursor->colour;
    changes_setup |= is_fabric(stream->dest) && stream->dest.has(flag::control | flag::advance_switch);
  }
  wiring_.forwardings = {};
  each_bit(colours, [&](unsigned colour) {
    const bool is_forwarded = (earlier.forwarded_colours >> colour & 1) != 0;
    wiring_.forwardings[colour] =
        is_forwarded ? earlier.forwardings[colour] : forwarding_of_route(tick, colour);
    const Lane* lane = pe.router.lanes[colour];
    changes_setup |= lane != nullptr && lane->route.filter.kind != FilterKind::none;
  });
  state_.colours_in_play = colours;
  state_.has_whole_setup = changes_setup;
  state_.setup = changes_setup ? &setup : view_of(setup, colours);
}

void PePacker::describe_wavelets(const Pe& pe, std::size_t index, Cycle since) {
  state_.wavelets.clear();
  each_bit(pe.router.busy | pe.router.delivered, [&](unsigned colour) {
    const Lane& lane = *pe.router.lanes[colour];
    each_bit(lane.waiting | (pe.router.delivered >> colour & 1) << delivery_side, [&](unsigned side) {
      const Pipe& pipe = side == delivery_side ? *lane.delivery : *lane.inputs[side];
      Word* payloads = moves_.prepend(index, colour, side, pipe.size());
      pipe.for_each(since, [&](Wavelet wavelet, unsigned arrival) {
        *payloads++ = wavelet.payload;
        state_.wavelets.push_back({static_cast<std::uint8_t>(colour), static_cast<std::uint8_t>(side),
                                   static_cast<std::uint8_t>(arrival), wavelet.control,
                                   wavelet.advances_switch, wavelet.control ? wavelet.payload : 0});
      });
    });
  });
}

const StreamShape* PePacker::shape_of(const Stream& stream, Cycle since, bool drops_progress) {
  Stream shape = stream;
  shape.ready_at = time_from(since, stream.ready_at);
  for (Cycle& place : shape.queue_free_at) place = time_from(since, place);
  shape.input = shape.output = nullptr;
  shape.started_at = shape.factor = 0;
  if (drops_progress && !stream.finished) shape.done = shape.active_cycles = 0;
  for (Cursor* cursor : {&shape.dest, &shape.first, &shape.second}) {
    cursor->value = 0;
    cursor->pipe = nullptr;
    if (!cursor->in_memory()) continue;
    cursor->address = 0;
    cursor->indices = {};
  }
  return memo_.intern(shape);
}

// A stream keeps its seat, since the transitions that follow do not move its progress. A new one gets the
// first that is free.
std::uint8_t PePacker::choose_seat(const Stream& stream, const Chip& chip, std::uint64_t& taken) const {
  if (stream.finished) return no_seat;
  if (earlier_seats_[stream.thread] != no_seat) return earlier_seats_[stream.thread];
  const unsigned first_free = std::countr_one(taken);
  if (first_free >= memoised_seats || !can_be_deferred(stream, chip)) return memoised_seats + stream.thread;
  taken |= bit_at(first_free);
  return static_cast<std::uint8_t>(first_free);
}

void PePacker::describe_streams(const Tick& tick, std::size_t index, Cycle since) {
  std::uint64_t taken = 0;
  earlier_seats_.fill(no_seat);
  for (const auto& [stream, started_at, seat] : seated_streams_) {
    // A stream that has ended may have given its place to a new one.
    if (stream->finished || stream->started_at != started_at) continue;
    earlier_seats_[stream->thread] = seat;
    taken |= bit_at(seat);
  }
  seated_streams_.clear();
  state_.streams.clear();
  state_.seats.clear();
  std::array<const StreamPlan*, seat_count> plans{};
  for (const Stream* stream : tick.pe.streams) {
    const std::uint8_t seat = state_.seats.emplace_back(choose_seat(*stream, tick.chip(), taken));
    state_.streams.push_back(shape_of(*stream, since, seat < memoised_seats));
    if (seat == no_seat) continue;
    plans[seat] = state_.streams.back()->plan;
    StreamProgress& progress = *new (&moves_.progress(index, seat))
                                   StreamProgress{stream->active_cycles, stream->started_at, stream->factor};
    for (std::size_t operand = 0; operand < operands.size(); ++operand) {
      const Cursor& cursor = stream->*operands[operand];
      progress.values[operand] = cursor.value;
      progress.positions[operand] = {cursor.address, cursor.indices};
    }
    if (seat < memoised_seats) moves_.allow_turns(index, seat, *plans[seat]);
  }
  std::copy_n(plans.begin(), memoised_seats, wiring_.seated.begin());
  wiring_.streams.clear();
  for (const StreamPlan* plan : plans)
    if (plan != nullptr) wiring_.streams.push_back(plan->stream);
}

const std::vector<LinkLoad>& PePacker::link_loads(const Tick& tick) {
  std::vector<LinkLoad>& loads = state_.link_loads;
  loads.clear();
  each_bit(tick.fabric.inward_sides(tick.pe), [&](unsigned side) {
    const Router& neighbour = tick.fabric.neighbour(tick.pe, side).router;
    each_bit(neighbour.busy, [&](unsigned colour) {
      const Pipe* pipe = neighbour.lanes[colour]->inputs[opposite(side)];
      if (pipe != nullptr && !pipe->empty())
        loads.push_back({static_cast<std::uint8_t>(side), static_cast<std::uint8_t>(colour),
                         static_cast<std::uint8_t>(pipe->size())});
    });
  });
  return loads;
}

void PePacker::describe(Tick& tick, std::size_t index, PackedPe& packed, Cycle since, const Sequel& earlier) {
  const Pe& pe = tick.pe;
  state_.activity = pe.state;
  packed.set_setup(describe_setup(tick));
  state_.tasks = static_cast<const TaskState&>(pe.tasks);
  packed.served_tasks = pe.tasks.served;
  if (pe.state != Pe::State::idle) state_.tasks.served = 0;
  state_.flushing = pe.flushing;
  state_.microthread_wait = pe.microthread_wait;
  state_.first_colour = pe.router.first_colour;
  state_.busy_host_colours = pe.router.busy & packed.setup->host_colours;
  describe_streams(tick, index, since);
  state_.datapath_from.reset();
  if (!wiring_.streams.empty() && pe.vector_until > tick.now)
    state_.datapath_from = static_cast<std::uint16_t>(time_from(since, pe.vector_from));
  describe_wavelets(pe, index, since);
  describe_colours(tick, *packed.setup, earlier);
  link_loads(tick);
  if (packed.wiring == nullptr || *packed.wiring != wiring_) packed.wiring = memo_.intern(wiring_);
  state_.wiring = packed.wiring;
  derive_facts(state_);
  packed.last = &memo_.intern(state_).arrival;
  packed.numbers = packed.last->numbers;
  packed.since = since;
}

void PePacker::clear(Pe& pe, JobResults& results) {
  results.spare_streams.insert(results.spare_streams.end(), pe.streams.begin(), pe.streams.end());
  pe.streams.clear();
  for (Lane* lane : pe.router.lanes) {
    if (lane == nullptr) continue;
    for (Pipe* pipe : lane->inputs)
      if (pipe != nullptr) pipe->clear();
    if (lane->delivery != nullptr) lane->delivery->clear();
    lane->waiting = 0;
  }
  pe.router.busy = pe.router.delivered = 0;
}

void PePacker::restore_stream(Tick& tick, std::size_t index, const Stream& shape, unsigned seat,
                              Cycle since) {
  std::vector<Stream*>& spares = tick.results.spare_streams;
  if (spares.empty()) spares.push_back(tick.results.arena.allocate<Stream>(1));
  Stream& stream = *new (spares.back()) Stream(shape);
  spares.pop_back();
  tick.pe.streams.push_back(&stream, tick.results.arena);
  stream.ready_at += since;
  for (Cycle& place : stream.queue_free_at) place += since;
  if (is_fabric(stream.dest)) stream.output = stream.dest.pipe = tick.lane(stream.dest.colour).inputs[ramp];
  for (Cursor* source : {&stream.first, &stream.second})
    if (is_fabric(*source)) stream.input = source->pipe = &delivery_pipe(tick, source->colour);
  if (seat == no_seat) return;

  const StreamProgress& progress = moves_.progress(index, seat);
  stream.started_at = progress.started_at;
  stream.factor = progress.factor;
  for (std::size_t operand = 0; operand < operands.size(); ++operand) {
    Cursor& cursor = stream.*operands[operand];
    cursor.value = progress.values[operand];
    if (!cursor.in_memory()) continue;
    cursor.address = progress.positions[operand].address;
    cursor.indices = progress.positions[operand].indices;
  }
  if (seat >= memoised_seats) return;
  stream.active_cycles = progress.paid_turns;
  stream.done = progress.paid_turns * stream.elements_per_cycle;
  seated_streams_.push_back({&stream, stream.started_at, static_cast<std::uint8_t>(seat)});
}

std::span<const LinkLoad> PePacker::unpack(Tick& tick, std::size_t index, PackedPe& packed, Inbox inbox) {
  Pe& pe = tick.pe;
  const ControlState& state = packed.control();
  moves_.pay_streams(index);
  each_bit(state.colours_in_play, [&](unsigned colour) { moves_.pay(index, colour); });

  restore_setup(tick, *(recent_setup_ = packed.setup));
  // An instruction on data can fault without the control state knowing.
  if (!tick.halted()) pe.state = state.activity;
  static_cast<TaskState&>(pe.tasks) = state.tasks;
  if (state.activity != Pe::State::idle) pe.tasks.served = packed.served_tasks;
  pe.may_have_task = true;
  pe.flushing = state.flushing;
  pe.microthread_wait = state.microthread_wait;
  pe.router.first_colour = state.first_colour;
  pe.router.busy = state.busy_host_colours;

  // A router may have changed a command since its payload was moved.
  const auto restore = [&](unsigned colour, unsigned side, Wavelet wavelet, Cycle arrival) {
    const Word payload = moves_.take(index, colour, side);
    if (!wavelet.control) wavelet.payload = payload;
    restore_wavelet(tick, colour, side, wavelet, arrival);
  };
  for (const QueuedWavelet& queued : state.wavelets)
    restore(queued.colour, queued.side, {queued.command, queued.control, queued.advances_switch},
            packed.since + queued.arrival);
  for (unsigned side = 0; side < inbox.signals.size(); ++side)
    if (const Signal signal = inbox.signals[side]; signal.has_wavelet())
      restore(signal.colour(), side,
              {signal.is_control() ? inbox.details[side].command : 0, signal.is_control()},
              tick.now - 1 + tick.chip().hop_cycles);
  seated_streams_.clear();
  for (std::size_t place = 0; place < state.streams.size(); ++place)
    restore_stream(tick, index, state.streams[place]->stream, state.seats[place], packed.since);
  for (const auto& seated : seated_streams_) moves_.free_seat(index, seated.seat);

  loads_ = state.link_loads;
  for (LinkLoad& load : loads_)
    load.wavelets -= inbox.signals[load.side].credits(inbox.details[load.side]) >> load.colour & 1;
  return loads_;
}

void PePacker::fill(Tick& tick, LinkLoad load) {
  Pipe& pipe = output_pipe(tick, tick.lane(load.colour), load.colour, load.side);
  while (pipe.size() < load.wavelets) pipe.push({}, 0);
  if (!pipe.empty()) tick.fabric.neighbour(tick.pe, load.side).router.busy |= 1U << load.colour;
}

}  // namespace tilevm::wse
