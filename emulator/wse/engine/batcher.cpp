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
// The wait after a try that fails doubles from the first of these to the second.
constexpr Cycle least_backoff = 16;
constexpr Cycle most_backoff = 512;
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

// Whether the order of two streams' elements could matter.
bool interfere(const Stream& one, const Stream& other) {
  for (const Span written : one.written)
    for (const auto* spans : {&other.written, &other.read})
      if (std::ranges::any_of(*spans, [&](Span span) { return span.overlaps(written); })) return true;
  return false;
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

// Whether some stream only sends, and no PE rules a batch out. This also chooses the period to watch.
bool Batcher::is_promising(Cycle now) {
  const std::uint32_t count = fabric_.core_count();
  bool sends = false;
  bool has_shallow_queue = false;
  std::uint32_t scanned = 0;
  for (std::uint32_t core = last_blocker_; scanned < count;
       ++scanned, core = core + 1 == count ? 0 : core + 1) {
    const Pe& pe = fabric_.core(core);
    if (blocks_batching(pe, now)) {
      last_blocker_ = core;
      break;
    }
    for (const Stream* stream : pe.streams) {
      sends = sends || stream->ramps == ramp_out;
      has_shallow_queue = has_shallow_queue || stream->has_shallow_queue;
    }
  }
  // After a long scan, the next waits until the wafer has done as much work as the scan was.
  hops_for_next_try_ = scanned > cheap_scan ? totals().hops + scanned : 0;
  const Chip& chip = fabric_.chip;
  period_ = has_shallow_queue ? turn_period * chip.shallow_queue_cycles : turn_period;
  // A link that is too shallow for its latency carries wavelets in bursts, one for each round trip.
  if (chip.link_depth <= chip.hop_cycles) period_ = std::lcm(period_, chip.hop_cycles + 1);
  return scanned == count && sends;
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
  if (totals().hops < hops_for_next_try_) return never;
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
bool Batcher::trace_flow(const Transfer& source, std::uint64_t& hops) {
  struct Arrival {
    Pe* pe;
    unsigned colour;
    unsigned side;
    std::uint32_t depth;
  };
  // A side beyond the router's own stands for the delivery pipe, which leads from the router to its PE.
  constexpr unsigned delivery = side_count;
  std::vector<Arrival> pending{{source.pe, source.stream->dest.colour, ramp, 0}};
  while (!pending.empty()) {
    const auto [pe, colour, side, depth] = pending.back();
    pending.pop_back();
    Lane& lane = *pe->router.lanes[colour];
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
      pending.push_back(to == ramp ? Arrival{pe, colour, delivery, depth + 1}
                                   : Arrival{&fabric_.neighbour(*pe, to), colour, opposite(to), depth + 1});
    }
  }
  return true;
}

// Returns false unless the flows account for all that moved in the period.
bool Batcher::find_flows(std::uint64_t hops) {
  for (Transfer& transfer : transfers_) transfer.elements = transfer.stream->done - transfer.done_before;
  std::erase_if(transfers_, [](const Transfer& transfer) { return transfer.elements == 0; });
  sources_.clear();
  for (const Transfer& transfer : transfers_) {
    if (selected_ != nullptr && selected_->contains(*transfer.pe)) return false;
    const Stream& stream = *transfer.stream;
    const bool has_two_inputs =
        stream.first.kind == Cursor::Kind::fabric && stream.second.kind == stream.first.kind;
    if (!stream.is_plain || has_two_inputs ||
        find_kernel(stream.function, transfer.pe->half_format()) == nullptr)
      return false;
    for (const Transfer& other : std::ranges::equal_range(transfers_, transfer.pe, {}, &Transfer::pe))
      if (&other != &transfer && interfere(stream, *other.stream)) return false;
    if (stream.ramps == ramp_out) sources_.push_back(&transfer);
  }

  stages_.clear();
  std::uint64_t traced_hops = 0;
  const bool traced =
      std::ranges::all_of(sources_, [&](const Transfer* source) { return trace_flow(*source, traced_hops); });
  std::size_t readers = 0;
  for (const Stage& stage : stages_) {
    stage.pipe->is_in_batch = false;
    readers += stage.reader != nullptr ? 1 : 0;
  }
  return traced && !transfers_.empty() && traced_hops == hops &&
         sources_.size() + readers == transfers_.size();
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
      count = periods * (*source)->elements;
      std::size_t room = count;
      const auto next_flow = std::ranges::find(stage + 1, stages_.end(), 0U, &Stage::depth);
      for (auto other = stage; other != next_flow; ++other)
        room += other->pipe->size() + (sends_onward(*other) ? count : 0);
      payloads.resize(std::max(payloads.size(), room));
      starts.assign(1, room - count);
      move(**source++, periods, nullptr, &payloads[starts[0]]);
    }
    starts.resize(stage->depth + 1);
    std::size_t start = starts.back() - stage->pipe->size();
    stage->pipe->pass(&payloads[start], count, periods * period_);
    if (stage->origins != nullptr) stage->origins->delay_by(periods * period_);
    if (stage->edge_lane != nullptr) stage->edge_lane->lost += count;
    if (fabric_.is_counted && stage->exits != 0)
      count_hops(counts_of(*stage->pe, results_.front().arena), stage->exits, count);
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
  repeats = repeats && timing_after_ == timing_before_ && find_flows(hops);
  const std::uint64_t periods = repeats ? periods_possible(now, until) : 0;
  backoff_ = periods != 0 ? 0 : std::clamp(2 * backoff_, least_backoff, most_backoff);
  next_try_ = now + periods * period_ + backoff_;
  if (periods == 0) return now;

  run_flows(periods);
  if (profiler_ != nullptr) profiler_->repeat_period(periods);
  results_.front().hops += periods * hops;
  results_.front().batched_cycles += periods * period_;
  hops_for_next_try_ = 0;
  return now + periods * period_;
}

}  // namespace tilevm::wse
