#include "tilevm/emulator/wse/memo/deferred_moves.hpp"

#include "tilevm/emulator/wse/pe/counting.hpp"
#include "tilevm/emulator/wse/vector/routine_element.hpp"

namespace tilevm::wse {
namespace {

std::uint64_t turns_of(const Stream& stream) {
  if (stream.length == endless) return UINT64_MAX;
  return stream.elements_per_cycle == 1 ? stream.length : (stream.length + 1) / 2;
}

// Does what a kernel would, for a function or a host that has none.
void run_elements(const Stream& stream, const Pe& pe, std::array<ElementRun, 3> runs, Word& factor,
                  std::uint32_t count) {
  const auto read = [](const ElementRun& run, unsigned size) {
    Word value = 0;
    std::memcpy(&value, run.bytes, size);
    return value;
  };
  for (; count != 0; --count) {
    const Word result = compute_routine_element(stream.function, pe, read(runs[1], stream.first.size),
                                                read(runs[2], stream.second.size), factor);
    std::memcpy(runs[0].bytes, &result, stream.dest.size);
    for (ElementRun& run : runs) run.bytes += run.step;
  }
}

void compute_run(const Stream& stream, const Pe& pe, const std::array<ElementRun, 3>& runs, Word& factor,
                 std::uint32_t count) {
  if (const Kernel kernel = find_kernel(stream.function, pe.half_format())) [[likely]]
    kernel(runs[0], runs[1], runs[2], factor, count);
  else
    run_elements(stream, pe, runs, factor, count);
}

bool has_pattern(const Cursor& cursor) {
  return cursor.kind == Cursor::Kind::nested || cursor.kind == Cursor::Kind::circular;
}

// Computes elements of a stream that has a mem4d or circular operand, a run of evenly spaced ones at a time.
[[gnu::noinline]] void compute_patterns(const Stream& stream, const Pe& pe, std::array<ElementRun, 3> runs,
                                        StreamProgress& own, std::uint32_t left) {
  std::array cursors{stream.dest, stream.first, stream.second};
  for (std::size_t operand = 0; operand < cursors.size(); ++operand) {
    cursors[operand].address = own.positions[operand].address;
    cursors[operand].indices = own.positions[operand].indices;
  }
  for (std::uint32_t count = 0; left != 0; left -= count) {
    count = std::min({left, cursors[0].run_length(), cursors[1].run_length(), cursors[2].run_length()});
    compute_run(stream, pe, runs, own.factor, count);
    for (std::size_t operand = 0; operand < cursors.size(); ++operand) {
      Cursor& cursor = cursors[operand];
      runs[operand].bytes += count * runs[operand].step;
      if (!cursor.in_memory()) continue;
      cursor.skip(count);
      own.positions[operand] = {cursor.address, cursor.indices};
      runs[operand].bytes = pe.memory + cursor.address;
    }
  }
}

}  // namespace

DeferredMoves::DeferredMoves(Fabric& fabric, std::span<Pe> pes, std::span<PackedPe> packed,
                             JobResults& results)
    : fabric_(fabric),
      pes_(pes),
      packed_(packed),
      results_(results),
      distances_{-1, 1, fabric.layout.width, -std::ptrdiff_t{fabric.layout.width}},
      seats_(sizeof(StreamProgress) * seat_count * (packed.size() | 1)),
      buffers_(packed.size()),
      edge_payloads_(std::size_t{2} * fabric.layout.width),
      // A stream's last turn comes on top of its debt.
      buffer_capacity_(largest_debt + 1 + std::max(fabric.chip.link_depth, fabric.chip.deepest_queue)) {}

void DeferredMoves::allow_turns(std::size_t index, unsigned seat, const Stream& stream) {
  StreamProgress& own = progress(index, seat);
  own.debt_at_limit = std::min<std::uint64_t>(largest_debt, turns_of(stream) - 1 - own.paid_turns);
  packed_[index].moves_left[mover_in_seat(seat)] = static_cast<std::int8_t>(own.debt_at_limit);
}

std::uint8_t DeferredMoves::renew_moves(std::size_t index, std::uint32_t movers) {
  std::uint8_t last_turns = 0;
  each_bit(movers, [&](unsigned mover) {
    if (mover < colour_count) return pay(index, mover);
    const unsigned seat = mover - colour_count;
    const Stream& stream = *packed_[index].state().seated[seat];
    const StreamProgress& own = progress(index, seat);
    if (own.paid_turns + own.debt_at_limit + 1 == turns_of(stream)) {
      last_turns |= 1U << seat;
    } else {
      pay(index, mover);
      allow_turns(index, seat, stream);
    }
  });
  return last_turns;
}

void DeferredMoves::pay_streams(std::size_t index) {
  for (const std::uint8_t seat : packed_[index].state().seats)
    if (seat < memoised_seats) pay(index, mover_in_seat(seat));
}

void DeferredMoves::finish_stream(std::size_t index, unsigned seat) {
  ++progress(index, seat).debt_at_limit;
  pay(index, mover_in_seat(seat));
  free_seat(index, seat);
  ++work.streams;
}

inline int DeferredMoves::debt_of(std::size_t index, unsigned mover) const {
  const int limit = mover < colour_count ? largest_debt : progress(index, mover - colour_count).debt_at_limit;
  return limit - packed_[index].moves_left[mover];
}

// The link points to null if the pipe has no buffer.
inline PayloadBuffer** DeferredMoves::link_to_buffer(std::size_t index, unsigned colour, unsigned side) {
  PayloadBuffer** link = &buffers_[index];
  while (*link != nullptr && ((*link)->colour != colour || (*link)->side != side)) link = &(*link)->next;
  return link;
}

// What the mover that feeds a pipe must pay, if its buffer is to hold so many payloads.
inline std::optional<DeferredMoves::Demand> DeferredMoves::demand_for(std::size_t index, unsigned colour,
                                                                      unsigned side, unsigned count) {
  const PayloadBuffer* buffer = *link_to_buffer(index, colour, side);
  const int missing = static_cast<int>(count) - (buffer != nullptr ? buffer->end - buffer->begin : 0);
  if (missing <= 0) return std::nullopt;
  unsigned feeder = colour;
  if (side == ramp) {
    const auto& seated = packed_[index].state().seated;
    const auto sends_colour = [&](const Stream* stream) {
      return stream != nullptr && stream->dest.kind == Cursor::Kind::fabric && stream->dest.colour == colour;
    };
    feeder = mover_in_seat(std::ranges::find_if(seated, sends_colour) - seated.begin());
  } else if (side != delivery_side) {
    index += distances_[side];
  }
  return Demand{static_cast<std::uint32_t>(index), feeder, debt_of(index, feeder) - missing};
}

// What some other mover must pay before this one can make so many moves.
inline std::optional<DeferredMoves::Demand> DeferredMoves::demand_of_mover(std::size_t index, unsigned mover,
                                                                           unsigned moves) {
  const ControlState& state = packed_[index].state();
  if (mover < colour_count) return demand_for(index, mover, state.forwardings[mover].from, moves);
  const Stream& stream = *state.seated[mover - colour_count];
  for (const Cursor* source : {&stream.first, &stream.second})
    if (source->kind == Cursor::Kind::fabric)
      if (const std::optional<Demand> demand = demand_for(index, source->colour, delivery_side, moves))
        return demand;
  return std::nullopt;
}

// A route may be thousands of hops long, so the demands wait on a stack of their own. It may also go round in
// a circle. A mover then turns up again with a demand for earlier moves, which pays part of its first.
void DeferredMoves::reduce_debt(Demand demand) {
  while (true) {
    if (const int moves = debt_of(demand.index, demand.mover) - demand.debt; moves > 0) {
      if (const std::optional<Demand> upstream = demand_of_mover(demand.index, demand.mover, moves)) {
        demands_.push_back(std::exchange(demand, *upstream));
        continue;
      }
      if (demand.mover < colour_count)
        move_wavelets(demand.index, demand.mover, moves);
      else
        move_elements(demand.index, demand.mover - colour_count, moves);
      recycle_buffers();
      work.moves += moves;
      ++work.payments;
    }
    if (demands_.empty()) return;
    demand = demands_.back();
    demands_.pop_back();
  }
}

// The buffer must hold the payloads.
inline Word* DeferredMoves::remove(std::size_t index, unsigned colour, unsigned side, unsigned count) {
  PayloadBuffer** link = link_to_buffer(index, colour, side);
  PayloadBuffer& buffer = **link;
  Word* payloads = buffer.payloads() + buffer.begin;
  buffer.begin += count;
  if (buffer.begin == buffer.end)
    *link = std::exchange(buffer.next, std::exchange(emptied_buffers_, &buffer));
  return payloads;
}

inline void DeferredMoves::recycle_buffers() {
  while (PayloadBuffer* buffer = emptied_buffers_)
    emptied_buffers_ = std::exchange(buffer->next, std::exchange(free_buffers_, buffer));
}

Word DeferredMoves::take(std::size_t index, unsigned colour, unsigned side) {
  if (const std::optional<Demand> demand = demand_for(index, colour, side, 1)) reduce_debt(*demand);
  const Word payload = *remove(index, colour, side, 1);
  recycle_buffers();
  return payload;
}

// A neighbour that has already had this cycle's tick may have paid for a wavelet that the PE has yet to hear
// of.
Word* DeferredMoves::prepend(std::size_t index, unsigned colour, unsigned side, unsigned count) {
  Word* end = append(index, colour, side, count) + count;
  PayloadBuffer& buffer = **link_to_buffer(index, colour, side);
  Word* first = buffer.payloads() + buffer.begin;
  std::copy_backward(first, end - count, end);
  return first;
}

Word* DeferredMoves::append(std::size_t index, unsigned colour, unsigned side, unsigned count) {
  PayloadBuffer*& buffer = *link_to_buffer(index, colour, side);
  if (buffer == nullptr) {
    void* room = free_buffers_ != nullptr ? std::exchange(free_buffers_, free_buffers_->next)
                                          : static_cast<void*>(buffer_arena_.allocate(
                                                sizeof(PayloadBuffer) + buffer_capacity_ * sizeof(Word), 64));
    buffer = new (room)
        PayloadBuffer{nullptr, static_cast<std::uint16_t>(colour), static_cast<std::uint16_t>(side)};
  } else if (buffer->end + count > buffer_capacity_) {
    std::copy(buffer->payloads() + buffer->begin, buffer->payloads() + buffer->end, buffer->payloads());
    buffer->end -= std::exchange(buffer->begin, 0);
  }
  buffer->end += count;
  return buffer->payloads() + buffer->end - count;
}

void DeferredMoves::pass_on(std::size_t index, unsigned colour, unsigned side,
                            std::span<const Word> payloads) {
  const std::size_t receiver = side == ramp ? index : index + distances_[side];
  if (receiver >= packed_.size()) {
    edge_payload(side, index % fabric_.layout.width) = payloads.back();
    return;
  }
  std::ranges::copy(payloads,
                    append(receiver, colour, side == ramp ? delivery_side : opposite(side), payloads.size()));
}

inline void DeferredMoves::move_wavelets(std::size_t index, unsigned colour, unsigned count) {
  PackedPe& pe = packed_[index];
  const Forwarding forwarding = pe.state().forwardings[colour];
  pe.moves_left[colour] += static_cast<std::int8_t>(count);
  if (forwarding.is_lost) pes_[index].router.lanes[colour]->lost += count;
  if (fabric_.is_counted) count_hops(counts_of(pes_[index], results_.arena), forwarding.to, count);
  const std::span payloads(remove(index, colour, forwarding.from, count), count);
  each_bit(forwarding.to, [&](unsigned side) {
    results_.hops += side != ramp ? count : 0;
    const std::size_t receiver = side == ramp ? index : index + distances_[side];
    const unsigned entrance = side == ramp ? delivery_side : opposite(side);
    if (emptied_buffers_ == nullptr || receiver >= packed_.size())
      return pass_on(index, colour, side, payloads);
    // A buffer that has been emptied just changes pipes, if the next has none.
    PayloadBuffer*& buffer = *link_to_buffer(receiver, colour, entrance);
    if (buffer != nullptr) return pass_on(index, colour, side, payloads);
    buffer = std::exchange(emptied_buffers_, nullptr);
    *buffer = {nullptr, static_cast<std::uint16_t>(colour), static_cast<std::uint16_t>(entrance),
               static_cast<std::uint16_t>(buffer->end - count), buffer->end};
  });
}

// A turn takes a wavelet from each source on the fabric, and sends one to a destination there.
inline std::array<ElementRun, 3> DeferredMoves::open_operands(std::size_t index, const Stream& stream,
                                                              StreamProgress& own, unsigned turns) {
  Pe& pe = pes_[index];
  const auto open = [&](const Cursor& cursor, std::size_t operand)
                        __attribute__((always_inline)) -> ElementRun {
    if (cursor.kind == Cursor::Kind::value) return {bytes_in(own.values[operand]).data(), 0};
    if (cursor.kind != Cursor::Kind::fabric)
      return {pe.memory + own.positions[operand].address, cursor.step()};
    const std::ptrdiff_t step = cursor.packed ? 2 : sizeof(Word);
    if (operand != 0)
      return {reinterpret_cast<std::uint8_t*>(remove(index, cursor.colour, delivery_side, turns)), step};
    Word* payloads = append(index, cursor.colour, ramp, turns);
    if (cursor.size == 2) std::fill_n(payloads, turns, 0);
    pe.router.lanes[cursor.colour]->sent += turns;
    return {reinterpret_cast<std::uint8_t*>(payloads), step};
  };
  const ElementRun dest = open(stream.dest, 0);
  return {dest, stream.accumulates ? dest : open(stream.first, 1), open(stream.second, 2)};
}

void DeferredMoves::move_elements(std::size_t index, unsigned seat, unsigned turns) {
  const Stream& stream = *packed_[index].state().seated[seat];
  StreamProgress& own = progress(index, seat);
  own.debt_at_limit -= turns;
  own.paid_turns += turns;
  // The last turn of packed halves may have only one.
  const std::uint32_t count = stream.elements_per_cycle == 1
                                  ? turns
                                  : 2 * turns - (own.paid_turns == turns_of(stream) ? stream.length % 2 : 0);
  const std::array<ElementRun, 3> runs = open_operands(index, stream, own, turns);
  if (has_pattern(stream.dest) || has_pattern(stream.first) || has_pattern(stream.second))
    return compute_patterns(stream, pes_[index], runs, own, count);
  compute_run(stream, pes_[index], runs, own.factor, count);
  // The position of an operand that is not in memory is never read.
  for (std::size_t operand = 0; operand < runs.size(); ++operand)
    own.positions[operand].address += count * runs[operand].step;
}

}  // namespace tilevm::wse
