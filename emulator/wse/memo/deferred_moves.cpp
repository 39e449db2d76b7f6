#include "tilevm/emulator/wse/memo/deferred_moves.hpp"

#include "tilevm/emulator/wse/pe/counting.hpp"
#include "tilevm/emulator/wse/vector/host_vectors.hpp"
#include "tilevm/emulator/wse/vector/routine_element.hpp"

namespace tilevm::wse {
namespace {

// Going over to a batch and back costs about as much as this many memoised turns.
constexpr std::uint64_t long_transfer = 1024;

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

// The position of an operand that is not in memory is never read.
[[gnu::always_inline]] inline void skip_elements(StreamProgress& own, const std::array<ElementRun, 3>& runs,
                                                 std::uint32_t count) {
  for (std::size_t operand = 0; operand < runs.size(); ++operand)
    own.positions[operand].address += count * runs[operand].step;
}

// Computes elements of a stream that has a mem4d or circular operand, a run of evenly spaced ones at a time.
void compute_patterns(const Stream& stream, const Pe& pe, std::array<ElementRun, 3> runs, StreamProgress& own,
                      std::uint32_t left) {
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

// For a stream without a plain kernel. Its progress already counts these turns.
[[gnu::noinline]] void compute_turns(const StreamPlan& plan, const Pe& pe,
                                     const std::array<ElementRun, 3>& runs, StreamProgress& own,
                                     std::uint32_t turns) {
  const Stream& stream = *plan.stream;
  // The last turn of packed halves may have only one.
  const std::uint32_t count = stream.elements_per_cycle == 1
                                  ? turns
                                  : 2 * turns - (own.paid_turns == plan.turns ? stream.length % 2 : 0);
  if (has_pattern(stream.dest) || has_pattern(stream.first) || has_pattern(stream.second))
    return compute_patterns(stream, pe, runs, own, count);
  compute_run(stream, pe, runs, own.factor, count);
  skip_elements(own, runs, count);
}

constexpr std::uint32_t pipe_of(unsigned colour, unsigned side) { return 8 * colour + side; }
int size_of(const PayloadBuffer* buffer) { return buffer != nullptr ? buffer->size : 0; }

// The pipe that a wavelet enters if it leaves a router by this side.
constexpr std::array<std::uint8_t, side_count> entrances{opposite(0), opposite(1), opposite(2), opposite(3),
                                                         delivery_side};

}  // namespace

DeferredMoves::DeferredMoves(Fabric& fabric, std::span<Pe> pes, std::span<PackedPe> packed,
                             JobResults& results)
    : fabric_(fabric),
      pes_(pes),
      packed_(packed),
      results_(results),
      distances_{-1, 1, fabric.layout.width, -std::ptrdiff_t{fabric.layout.width}, 0},
      seats_(seat_count, packed.size()),
      sent_(colour_count, packed.size()),
      edge_payloads_(std::size_t{2} * fabric.layout.width),
      // A stream's last turn comes on top of its debt.
      buffer_capacity_(largest_debt + 1 + std::max(fabric.chip.link_depth, fabric.chip.deepest_queue)) {}

void DeferredMoves::renew_moves(std::size_t index) {
  const PackedPe& pe = packed_[index];
  each_bit(bits_where(pe.moves_left == 0) & pe.must_pay_at_limit, [&](unsigned mover) {
    pay(index, mover);
    if (mover >= colour_count)
      allow_turns(index, mover - colour_count, *pe.wiring->seated[mover - colour_count]);
  });
}

void DeferredMoves::pay_streams(std::size_t index) {
  const Wiring& wiring = *packed_[index].wiring;
  for (unsigned seat = 0; seat < memoised_seats && !wiring.streams.empty(); ++seat)
    if (wiring.seated[seat] != nullptr) pay(index, mover_in_seat(seat));
}

void DeferredMoves::finish_stream(std::size_t index, unsigned seat) {
  ++progress(index, seat).debt_at_limit;
  reduce_debt({static_cast<std::uint32_t>(index), mover_in_seat(seat), 0});
  free_seat(index, seat);
  ++work.streams;
}

void DeferredMoves::count_sent_wavelets(std::size_t index) {
  for (unsigned colour = 0; colour < colour_count; ++colour)
    if (Lane* lane = pes_[index].router.lanes[colour]; lane != nullptr && lane->inputs[ramp] != nullptr)
      lane->sent += std::exchange(sent_.at(colour, index), 0);
}

// What the mover that feeds a pipe must pay, if that is to have so many more payloads.
[[gnu::always_inline]] inline DeferredMoves::Demand DeferredMoves::demand_for(std::size_t index,
                                                                              unsigned colour, unsigned side,
                                                                              int missing) const {
  unsigned feeder = colour;
  if (side == ramp) {
    const auto& seated = packed_[index].wiring->seated;
    const auto sends_colour = [&](const StreamPlan* plan) {
      return plan != nullptr && plan->operands[0].place == StreamPlan::Place::fabric &&
             plan->operands[0].colour == colour;
    };
    feeder = mover_in_seat(std::ranges::find_if(seated, sends_colour) - seated.begin());
  } else if (side != delivery_side) {
    index += distances_[side];
  }
  return {static_cast<std::uint32_t>(index), feeder, debt_of(index, feeder) - missing};
}

// The link in the PE's list that points to a pipe's buffer. Without one, this is the null link at the end.
[[gnu::always_inline]] inline PayloadBuffer*& DeferredMoves::buffer_of(std::size_t index,
                                                                       std::uint32_t pipe) const {
  PayloadBuffer** link = &packed_[index].buffers;
  while (*link != nullptr && (*link)->pipe != pipe) link = &(*link)->next;
  return *link;
}

// The payloads stay where they are until the next `append`.
[[gnu::always_inline]] inline Word* DeferredMoves::remove(PayloadBuffer*& link, unsigned count) {
  PayloadBuffer& buffer = *link;
  Word* first = buffer.first();
  buffer.begin += count;
  buffer.size -= count;
  if (buffer.size == 0) link = std::exchange(buffer.next, std::exchange(free_buffers_, &buffer));
  return first;
}

[[gnu::always_inline]] inline Word* DeferredMoves::append(PayloadBuffer*& link, std::uint32_t pipe,
                                                          unsigned count) {
  if (link == nullptr) {
    void* room = free_buffers_ != nullptr ? std::exchange(free_buffers_, free_buffers_->next)
                                          : static_cast<void*>(buffer_arena_.allocate(
                                                sizeof(PayloadBuffer) + buffer_capacity_ * sizeof(Word), 64));
    link = new (room) PayloadBuffer{.pipe = pipe};
  } else if (link->begin + link->size + count > buffer_capacity_) {
    const Word* first = link->first();
    link->begin = 0;
    std::copy_n(first, link->size, link->first());
  }
  return link->first() + std::exchange(link->size, link->size + count);
}

Word* DeferredMoves::append(std::size_t index, unsigned colour, unsigned side, unsigned count) {
  return append(buffer_of(index, pipe_of(colour, side)), pipe_of(colour, side), count);
}

// A neighbour that has already had this cycle's tick may have paid for a wavelet that the PE has yet to hear
// of.
Word* DeferredMoves::prepend(std::size_t index, unsigned colour, unsigned side, unsigned count) {
  Word* end = append(index, colour, side, count) + count;
  Word* first = buffer_of(index, pipe_of(colour, side))->first();
  std::copy_backward(first, end - count, end);
  return first;
}

Word DeferredMoves::take(std::size_t index, unsigned colour, unsigned side) {
  if (PayloadBuffer*& buffer = buffer_of(index, pipe_of(colour, side))) return *remove(buffer, 1);
  // The next payloads will soon be wanted too. Only the feeder's latest move may not yet fit its wiring.
  Demand demand = demand_for(index, colour, side, 1);
  demand.debt = std::min(demand.debt, 1);
  reduce_debt(demand);
  return *remove(buffer_of(index, pipe_of(colour, side)), 1);
}

void DeferredMoves::pass_on(std::size_t index, unsigned colour, unsigned side, Word payload) {
  if (const std::size_t receiver = index + distances_[side]; receiver < packed_.size())
    *append(receiver, colour, entrances[side], 1) = payload;
  else
    edge_payload(side, index % fabric_.layout.width) = payload;
}

// This and the next return false if the mover lacks payloads, and then put their own demand in place of the
// one that they were given.
[[gnu::always_inline]] inline bool DeferredMoves::move_wavelets(Demand& demand) {
  const std::size_t index = demand.index;
  const unsigned colour = demand.mover;
  PackedPe& pe = packed_[index];
  const int count = largest_debt - pe.moves_left_of(colour) - demand.debt;
  if (count <= 0) return true;
  const Forwarding forwarding = pe.wiring->forwardings[colour];
  PayloadBuffer*& source = buffer_of(index, pipe_of(colour, forwarding.from));
  const int spare = size_of(source) - count;
  if (spare < 0) {
    demand = demand_for(index, colour, forwarding.from, -spare);
    return false;
  }

  pe.moves_left_of(colour) = static_cast<std::int8_t>(largest_debt - demand.debt);
  work.moves += count;
  ++work.payments;
  results_.hops += static_cast<std::uint64_t>(std::popcount<Sides>(forwarding.to & ~ramp_bit) * count);
  if (forwarding.is_lost) pes_[index].router.lanes[colour]->lost += count;
  if (fabric_.is_counted) count_hops(counts_of(pes_[index], results_.arena), forwarding.to, count);
  for (unsigned sides = forwarding.to; sides != 0; sides &= sides - 1) {
    const unsigned side = std::countr_zero(sides);
    const std::size_t receiver = index + distances_[side];
    if (receiver >= packed_.size()) {
      edge_payload(side, index % fabric_.layout.width) = source->first()[count - 1];
      continue;
    }
    const std::uint32_t pipe = pipe_of(colour, entrances[side]);
    PayloadBuffer*& target = buffer_of(receiver, pipe);
    if (spare == 0 && target == nullptr && std::has_single_bit(sides)) {
      // The whole buffer just changes pipes.
      PayloadBuffer* whole = std::exchange(source, source->next);
      whole->pipe = pipe;
      whole->next = std::exchange(packed_[receiver].buffers, whole);
      return true;
    }
    std::copy_n(source->first(), count, append(target, pipe, count));
  }
  remove(source, count);
  return true;
}

// A turn takes a wavelet from each source on the fabric, and sends one to a destination there.
[[gnu::always_inline]] inline bool DeferredMoves::move_elements(Demand& demand) {
  using enum StreamPlan::Place;
  const std::size_t index = demand.index;
  const unsigned seat = demand.mover - colour_count;
  const int turns = debt_of(index, demand.mover) - demand.debt;
  if (turns <= 0) return true;
  const StreamPlan& plan = *packed_[index].wiring->seated[seat];
  for (const std::size_t source : {1, 2}) {
    const StreamPlan::Operand& operand = plan.operands[source];
    if (operand.place != fabric) continue;
    const int missing = turns - size_of(buffer_of(index, pipe_of(operand.colour, delivery_side)));
    if (missing <= 0) continue;
    demand = demand_for(index, operand.colour, delivery_side, missing);
    return false;
  }

  StreamProgress& own = progress(index, seat);
  own.debt_at_limit -= turns;
  own.paid_turns += turns;
  work.moves += turns;
  ++work.payments;
  work.has_long_transfer |= plan.can_begin_batch && plan.turns - own.paid_turns >= long_transfer;
  const Pe& pe = pes_[index];
  const auto open = [&](std::size_t number) __attribute__((always_inline)) -> ElementRun {
    const auto [place, colour, step] = plan.operands[number];
    if (place == scalar) return {bytes_in(own.values[number]).data(), 0};
    if (place == memory) return {pe.memory + own.positions[number].address, step};
    if (number != 0)
      return {
          reinterpret_cast<std::uint8_t*>(remove(buffer_of(index, pipe_of(colour, delivery_side)), turns)),
          step};
    Word* sent = append(buffer_of(index, pipe_of(colour, ramp)), pipe_of(colour, ramp), turns);
    if (plan.sends_halves) std::fill_n(sent, turns, 0);
    sent_.at(colour, index) += turns;
    return {reinterpret_cast<std::uint8_t*>(sent), step};
  };
  const ElementRun dest = open(0);
  const std::array runs{dest, plan.accumulates ? dest : open(1), open(2)};
  if (plan.plain_kernel == nullptr) {
    compute_turns(plan, pe, runs, own, turns);
  } else {
    plan.plain_kernel(runs[0], runs[1], runs[2], own.factor, turns);
    skip_elements(own, runs, turns);
  }
  return true;
}

// A route may be thousands of hops long, so the demands wait on a stack of their own. It may also go round in
// a circle. A mover then turns up again with a demand for earlier moves, which pays part of its first.
TILEVM_VECTOR_CODE [[gnu::noinline]] void DeferredMoves::reduce_debt(Demand demand) {
  while (true) {
    const Demand own = demand;
    if (!(demand.mover < colour_count ? move_wavelets(demand) : move_elements(demand))) {
      demands_.push_back(own);
    } else if (demands_.empty()) {
      return;
    } else {
      demand = demands_.back();
      demands_.pop_back();
    }
  }
}

}  // namespace tilevm::wse
