#include "tilevm/emulator/wse/engine/batcher.hpp"

#include <numeric>

#include "tilevm/emulator/wse/pe/counting.hpp"
#include "tilevm/emulator/wse/state/origins.hpp"
#include "tilevm/emulator/wse/vector/kernels.hpp"

namespace tilevm::wse {
namespace {

// This period covers up to four streams or colours that take turns. Shallow queues add a factor of their own.
constexpr Cycle turn_period = 12;
// A transfer or a task that ends sooner leaves nothing to gain.
constexpr Cycle least_stretch = 64;
// The wait after a try that fails doubles from the first of these to the second. A try costs about as much
// as ticking for 8 cycles, and a longer wait would lose more than that once a batch has become possible.
constexpr Cycle least_backoff = 16;
constexpr Cycle most_backoff = 64;
// A scan of up to this many PEs is too cheap to need rationing.
constexpr std::uint32_t cheap_scan = 64;

bool blocks_batching(const Pe& pe, Cycle now) {
  if (pe.flushing != 0 || (pe.state == Pe::State::running && pe.ready_at < now + least_stretch)) return true;
  if (pe.unmasked_exceptions != 0 || (pe.router.busy & pe.router.message_colours) != 0) return true;
  return std::ranges::any_of(pe.streams, [&](const Stream* stream) {
    const bool ends_soon = (stream->ramps & ramp_out) != 0 && stream->length - stream->done < least_stretch;
    return stream->finished || stream->ready_at > now || ends_soon || pe.vector_until > now;
  });
}

const Cursor* fabric_source(const Stream& stream) {
  if (stream.first.kind == Cursor::Kind::fabric) return &stream.first;
  return stream.second.kind == Cursor::Kind::fabric ? &stream.second : nullptr;
}

}  // namespace

Batcher::Totals Batcher::totals() const {
  Totals sum;
  for (const JobResults& results : results_) {
    sum.hops += results.hops;
    sum.task_cycles += results.threads[main_thread].issuing;
  }
  return sum;
}

void Batcher::scan_pes(Cycle now, Outlook& outlook) {
  const std::span<const Pe> pes = fabric_.pes();
  for (std::uint32_t index = last_blocker_; outlook.scanned < pes.size();
       ++outlook.scanned, index = index + 1 == pes.size() ? 0 : index + 1) {
    if (blocks_batching(pes[index], now)) {
      last_blocker_ = index;
      outlook.is_blocked = true;
      return;
    }
    for (const Stream* stream : pes[index].streams) {
      outlook.sends = outlook.sends || stream->ramps == ramp_out;
      outlook.has_shallow_queue = outlook.has_shallow_queue || stream->has_shallow_queue;
    }
  }
}

// Whether some stream only sends, and no PE rules a batch out. This also chooses the period to watch.
bool Batcher::is_promising(Cycle now) {
  Outlook own{.hops = totals().hops};
  own.is_blocked = own.hops + hops_elsewhere_ < hops_for_next_try_;
  if (!own.is_blocked) scan_pes(now, own);
  const Outlook whole = fabric_.regions.combine(own, [](Outlook& sum, const Outlook& next) {
    sum = {sum.hops + next.hops, sum.scanned + next.scanned, sum.is_blocked || next.is_blocked,
           sum.sends || next.sends, sum.has_shallow_queue || next.has_shallow_queue};
  });
  hops_elsewhere_ = whole.hops - own.hops;
  // After a long scan, the next waits until the wafer has done as much work as the scan was.
  if (whole.scanned > cheap_scan) hops_for_next_try_ = whole.hops + whole.scanned;
  const Chip& chip = fabric_.chip;
  period_ = whole.has_shallow_queue ? turn_period * chip.shallow_queue_cycles : turn_period;
  // A link that is too shallow for its latency carries wavelets in bursts, one for each round trip.
  if (chip.link_depth <= chip.hop_cycles) period_ = std::lcm(period_, chip.hop_cycles + 1);
  return whole.sends && !whole.is_blocked;
}

// Everything that decides when wavelets move, with times counted from now.
void Batcher::record_timing(Cycle now, std::vector<std::uint64_t>& timing) const {
  timing.clear();
  const auto record = [&](const Pipe& pipe) {
    timing.insert(timing.end(), {reinterpret_cast<std::uintptr_t>(&pipe), pipe.timing_signature(now)});
  };
  fabric_.for_each_pe([&](const Pe& pe) {
    timing.push_back(pe.router.first_colour);
    for (const Stream* stream : pe.streams) {
      // A stream that has just taken its last element is still listed.
      timing.insert(timing.end(), {reinterpret_cast<std::uintptr_t>(stream), stream->finished});
      if (stream->has_shallow_queue)
        for (const Cycle place : stream->queue_free_at) timing.push_back(std::max(place, now) - now);
    }
    each_bit(pe.router.busy, [&](unsigned colour) {
      const Lane& lane = *pe.router.lanes[colour];
      each_bit(lane.waiting, [&](unsigned side) { record(*lane.inputs[side]); });
      if (lane.host != nullptr)
        for (const Backlog& backlog : lane.host->incoming) timing.push_back(backlog.size());
    });
    each_bit(pe.router.delivered, [&](unsigned colour) { record(*pe.router.lanes[colour]->delivery); });
  });
}

Cycle Batcher::watch_period(Cycle now, Cycle until, const SelectedPes* selected, Profiler* profiler) {
  if (now < next_try_ || until - now < least_stretch) return never;
  next_try_ = now + least_backoff;
  if (!is_promising(now) || until - now < 2 * period_) return never;

  totals_before_ = totals();
  record_timing(now, timing_before_);
  transfers_.clear();
  fabric_.for_each_pe([&](Pe& pe) {
    for (Stream* stream : pe.streams) transfers_.push_back({&pe, stream, stream->done});
    if (fabric_.tracks_origins)
      for (OriginLog* origins : pe.origin_logs) origins->watch();
  });
  selected_ = selected;
  profiler_ = profiler;
  if (profiler_ != nullptr) profiler_->watch_period(now, period_);
  return now + period_;
}

Batcher::Transfer* Batcher::reader_of(const Pe& pe, const Pipe* pipe) {
  for (Transfer& transfer : std::ranges::equal_range(transfers_, &pe, {}, &Transfer::pe))
    if (const Cursor* source = fabric_source(*transfer.stream); source != nullptr && source->pipe == pipe)
      return &transfer;
  return nullptr;
}

// Lists the pipes downstream of a source. Returns false unless all carry only its data, at its rate.
bool Batcher::trace_flow(const Source& source, std::uint64_t& hops) {
  struct Arrival {
    Pe* pe;
    unsigned colour;
    unsigned side;
    std::uint32_t depth;
  };
  // A side beyond the router's own stands for the delivery pipe, which leads from the router to its PE.
  constexpr unsigned delivery = side_count;
  std::vector<Arrival> pending{{source.pe, source.colour, source.side, 0}};
  while (!pending.empty()) {
    const auto [pe, colour, side, depth] = pending.back();
    pending.pop_back();
    // A region makes a pipe at its boundary only when a wavelet comes.
    if (pe->router.lanes[colour] == nullptr) return false;
    Lane& lane = *pe->router.lanes[colour];
    if (side != delivery && lane.inputs[side] == nullptr) return false;
    Stage& stage = stages_.emplace_back(Stage{side == delivery ? lane.delivery : lane.inputs[side], depth});
    if (!stage.pipe->holds_only_data() || std::exchange(stage.pipe->is_in_batch, true)) return false;
    if (fabric_.tracks_origins) {
      stage.origins = &origins_of(*pe, *stage.pipe, results_.front().arena);
      if (!stage.origins->is_periodic(*stage.pipe, period_)) return false;
    }
    if (side == delivery) {
      stage.reader = reader_of(*pe, stage.pipe);
      if (stage.reader == nullptr || stage.reader->elements != source.elements) return false;
      if (const Cursor& dest = stage.reader->stream->dest; dest.kind == Cursor::Kind::fabric)
        pending.push_back({pe, dest.colour, ramp, depth + 1});
      continue;
    }

    if (!lane.is_plain || pe->router.has_swaps || lane.current.rx != 1U << side) return false;
    const Sides outward = fabric_.outward_sides(*pe);
    if ((lane.current.tx & outward) != 0) stage.edge_lane = &lane;
    stage.pe = pe;
    stage.exits = lane.current.tx & ~outward;
    for (unsigned to = 0; to < side_count; ++to) {
      if (((lane.current.tx & ~outward) >> to & 1) == 0) continue;
      if (lane.outputs[to] == nullptr) return false;
      if (to != ramp) hops += source.elements;
      if (to == ramp)
        pending.push_back({pe, colour, delivery, depth + 1});
      else if ((fabric_.boundary_sides(*pe) >> to & 1) != 0)
        handovers_[to].push_back({pe->x, colour, source.elements});
      else
        pending.push_back({&fabric_.neighbour(*pe, to), colour, opposite(to), depth + 1});
    }
  }
  return true;
}

// Lists the streams that only send. Returns false unless all that moved in the period can run as kernels.
bool Batcher::find_sources() {
  for (Transfer& transfer : transfers_) transfer.elements = transfer.stream->done - transfer.done_before;
  std::erase_if(transfers_, [](const Transfer& transfer) { return transfer.elements == 0; });
  for (const Transfer& transfer : transfers_) {
    if (selected_ != nullptr && selected_->contains(*transfer.pe)) return false;
    const Stream& stream = *transfer.stream;
    const bool has_two_inputs =
        stream.first.kind == Cursor::Kind::fabric && stream.second.kind == stream.first.kind;
    if (!stream.is_plain || has_two_inputs ||
        find_kernel(stream.function, transfer.pe->half_format()) == nullptr)
      return false;
    for (const Transfer& other : std::ranges::equal_range(transfers_, transfer.pe, {}, &Transfer::pe))
      if (&other != &transfer && interferes(stream, *other.stream)) return false;
    if (stream.ramps == ramp_out)
      sources_.push_back({transfer.pe, stream.dest.colour, ramp, transfer.elements, &transfer});
  }
  return true;
}

std::uint32_t Batcher::process_beyond(unsigned side) const {
  return std::ranges::find(boundaries_, side, &Boundary::side)->process();
}

// The flows that a region hands over become sources of its neighbour.
void Batcher::exchange_handovers() {
  for (const Boundary& boundary : boundaries_) {
    fabric_.regions.send(boundary.process(), pack(std::exchange(handovers_[boundary.side()], {})));
  }
  for (const Boundary& boundary : boundaries_)
    for (const Handover& flow : fabric_.regions.receive<std::vector<Handover>>(boundary.process()))
      sources_.push_back({&fabric_.at(flow.x, boundary.row()), flow.colour, boundary.side(), flow.elements});
}

// Traces the flows in rounds, each of which takes them across one more boundary. Returns false unless every
// region may batch, and the flows account for all that moved in the period.
bool Batcher::trace_flows(bool may_batch, std::uint64_t hops) {
  const Regions& regions = fabric_.regions;
  const std::size_t senders = sources_.size();
  stages_.clear();
  handovers_ = {};
  std::uint64_t traced_hops = 0;
  for (std::size_t traced = 0;; exchange_handovers()) {
    while (may_batch && traced < sources_.size()) may_batch = trace_flow(sources_[traced++], traced_hops);
    may_batch = regions.all(may_batch);
    const auto is_empty = [](const std::vector<Handover>& flows) { return flows.empty(); };
    if (!may_batch || regions.all(std::ranges::all_of(handovers_, is_empty))) break;
  }
  std::size_t readers = 0;
  for (const Stage& stage : stages_) {
    stage.pipe->is_in_batch = false;
    readers += stage.reader != nullptr ? 1 : 0;
  }
  return may_batch && regions.all(traced_hops == hops && senders + readers == transfers_.size()) &&
         regions.any(senders != 0);
}

// A batch stops before any stream's last element and before any task's next instruction, which need ticks.
std::uint64_t Batcher::periods_possible(Cycle now, Cycle until) const {
  fabric_.for_each_pe([&](const Pe& pe) {
    if (pe.state == Pe::State::running) until = std::min(until, std::max(pe.ready_at, now));
  });
  std::uint64_t periods = (until - now) / period_;
  for (const Transfer& transfer : transfers_)
    if (const Stream& stream = *transfer.stream; stream.length != endless)
      periods = std::min(periods, (stream.length - stream.done - 1) / transfer.elements);
  return periods;
}

// Runs one stream for these periods. `input` and `output` stand in for the wavelets that it takes and sends.
void Batcher::move(const Transfer& transfer, std::uint64_t periods, Word* input, Word* output) const {
  Stream& stream = *transfer.stream;
  const std::uint64_t count = periods * transfer.elements;
  const auto run_of = [&](Cursor& cursor, Word* payloads) {
    if (cursor.kind == Cursor::Kind::fabric)
      return ElementRun{reinterpret_cast<std::uint8_t*>(payloads), sizeof(Word)};
    return run_at(cursor, transfer.pe->memory);
  };
  if (stream.dest.kind == Cursor::Kind::fabric) {
    std::fill_n(output, count, 0);
    transfer.pe->router.lanes[stream.dest.colour]->sent += count;
  }
  find_kernel(stream.function, transfer.pe->half_format())(
      run_of(stream.dest, output), run_of(stream.accumulates ? stream.dest : stream.first, input),
      run_of(stream.second, input), stream.factor, static_cast<std::ptrdiff_t>(count));
  for (Cursor* cursor : {&stream.dest, &stream.first, &stream.second})
    if (cursor->in_memory()) cursor->skip(count);
  stream.done += count;
  stream.active_cycles += count;
  if (stream.has_shallow_queue)
    for (Cycle& place : stream.queue_free_at) place += periods * period_;
}

void Batcher::start_flow(const Source& source, std::uint64_t periods, Word* output) const {
  if (source.transfer != nullptr) return move(*source.transfer, periods, nullptr, output);
  const auto payloads = fabric_.regions.receive<std::vector<Word>>(process_beyond(source.side));
  std::copy_n(payloads.begin(), periods * source.elements, output);
}

// What leaves a pipe is what it held, followed by what entered it. So a pipe only puts a few payloads in
// front of the run, which is never copied on its way.
void Batcher::run_flows(std::uint64_t periods) {
  // A reader that also sends needs room for a run of its own.
  const auto sends_onward = [](const Stage& stage) {
    return stage.reader != nullptr && stage.reader->stream->ramps != ramp_in;
  };
  // Runs grow towards the front of `payloads`. `starts` has the one that enters each depth.
  std::vector<Word> payloads;
  std::vector<std::size_t> starts;
  auto source = sources_.begin();
  std::size_t count = 0;
  for (auto stage = stages_.begin(); stage != stages_.end(); ++stage) {
    if (stage->depth == 0) {
      count = periods * source->elements;
      std::size_t room = count;
      const auto next_flow = std::ranges::find(stage + 1, stages_.end(), 0U, &Stage::depth);
      for (auto other = stage; other != next_flow; ++other)
        room += other->pipe->size() + (sends_onward(*other) ? count : 0);
      payloads.resize(std::max(payloads.size(), room));
      starts.assign(1, room - count);
      start_flow(*source++, periods, &payloads[starts[0]]);
    }
    starts.resize(stage->depth + 1);
    std::size_t start = starts.back() - stage->pipe->size();
    stage->pipe->pass(&payloads[start], count, periods * period_);
    if (stage->origins != nullptr) stage->origins->delay_by(periods * period_);
    if (stage->edge_lane != nullptr) stage->edge_lane->lost += count;
    if (fabric_.is_counted && stage->exits != 0)
      count_hops(counts_of(*stage->pe, results_.front().arena), stage->exits, count);
    for (const Boundary& boundary : boundaries_) {
      if ((stage->exits >> boundary.side() & 1) == 0 || stage->pe->y != boundary.row()) continue;
      fabric_.regions.send(boundary.process(), pack(std::span(payloads).subspan(start, count)));
    }
    if (stage->reader != nullptr) {
      Word* input = &payloads[start];
      if (sends_onward(*stage)) start -= count;
      move(*stage->reader, periods, input, &payloads[start]);
    }
    starts.push_back(start);
  }
}

Cycle Batcher::repeat_period(Cycle now, Cycle until) {
  const Totals after = totals();
  const std::uint64_t hops = after.hops - totals_before_.hops;
  bool repeats = after.task_cycles == totals_before_.task_cycles;
  if (repeats) record_timing(now, timing_after_);
  sources_.clear();
  repeats = trace_flows(repeats && timing_after_ == timing_before_ && find_sources(), hops);
  const std::uint64_t periods = repeats ? fabric_.regions.least(periods_possible(now, until)) : 0;
  backoff_ = periods != 0 ? 0 : std::clamp(2 * backoff_, least_backoff, most_backoff);
  next_try_ = now + periods * period_ + backoff_;
  if (periods == 0) return now;

  run_flows(periods);
  if (profiler_ != nullptr) profiler_->repeat_period(periods);
  results_.front().hops += periods * hops;
  results_.front().active_until = std::max(results_.front().active_until, now + periods * period_);
  if (fabric_.regions.has_host()) results_.front().batched_cycles += periods * period_;
  hops_for_next_try_ = 0;
  return now + periods * period_;
}

}  // namespace tilevm::wse
