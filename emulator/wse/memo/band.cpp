#include "tilevm/emulator/wse/memo/band.hpp"

#include "tilevm/emulator/wse/router/links.hpp"
#include "tilevm/emulator/wse/run_ahead/run_ahead.hpp"

namespace tilevm::wse {
namespace {

// A main thread that is due within this many cycles is on the wheel.
constexpr Cycle near_future = TickWheel::cycles - 1;
static_assert(Band::longest_window <= near_future);

std::span<PackedPe> make_packed_pes(MappedMemory& memory, std::size_t count) {
  memory.prefer_huge_pages();
  auto* first = reinterpret_cast<PackedPe*>(memory.data());
  std::uninitialized_default_construct_n(first, count);
  return {first, count};
}

}  // namespace

void MemoWork::add(const MemoWork& other) {
  ticks += other.ticks;
  effect_ticks += other.effect_ticks;
  main_ticks += other.main_ticks;
  unusual_ticks += other.unusual_ticks;
  full_ticks += other.full_ticks;
  moves += other.moves;
  payments += other.payments;
  streams += other.streams;
  scanned_blocks += other.scanned_blocks;
  long_run_cycles += other.long_run_cycles;
  has_long_transfer = has_long_transfer || other.has_long_transfer;
}

Band::Band(Fabric& fabric, Rows rows, Memo& memo, JobResults& results, std::mutex& edge_mutex)
    : fabric_(fabric),
      rows_(rows),
      pes_(&fabric.at(0, rows.first), std::size_t{rows.count()} * fabric.layout.width),
      width_(fabric.layout.width),
      memo_(memo),
      results_(results),
      edge_mutex_(edge_mutex),
      packed_memory_(pes_.size() * sizeof(PackedPe)),
      packed_(make_packed_pes(packed_memory_, pes_.size())),
      inboxes_(2 * (pes_.size() + 2 * width_)),
      details_(inboxes_.size() * sizeof(SignalDetails)),
      moves_(fabric, pes_, packed_, results),
      packer_(memo, moves_),
      prefetcher_(fabric, pes_, packed_, moves_),
      wheel_(pes_.size()),
      flags_(pes_.size(), width_),
      details_cache_(memo),
      far_timers_(wheel_.blocks(), never),
      lookups_(most_lookups + block_size),
      pending_(most_pending + lookups_.size()) {}

// Two PEs that are two rows apart both touch the one between them.
std::unique_lock<std::mutex> Band::lock_if_near_edge(std::size_t index) const {
  const bool is_near_edge = index < 2 * width_ || index + 2 * width_ >= pes_.size();
  return is_near_edge ? std::unique_lock(edge_mutex_) : std::unique_lock<std::mutex>();
}

void Band::set_timer(std::size_t index, Cycle ready_at, Cycle now) {
  packed_[index].ready_at = ready_at;
  if (ready_at - now <= near_future) return wheel_.add(index, ready_at);
  Cycle& far_timer = far_timers_[index / block_size];
  far_timer = std::min(far_timer, ready_at);
  earliest_far_timer_ = std::min(earliest_far_timer_, ready_at);
}

Tick Band::tick_of(std::size_t index, Cycle now) {
  Tick tick{fabric_, pes_[index], results_, now, std::min(horizon_, now + long_run), horizon_, options_};
  tick.is_memoised = true;
  return tick;
}

void Band::describe_pes(Cycle now, Cycle since) {
  for (std::size_t index = 0; index < pes_.size(); ++index) {
    Pe& pe = pes_[index];
    Tick tick{fabric_, pe, results_, now};
    packer_.describe(tick, index, packed_[index], since);
    if (pe.wake != never) wheel_.add(index, now);
    if (pe.state == Pe::State::running) set_timer(index, std::max(pe.ready_at, now), now);
  }
}

void Band::clear_pes() {
  for (Pe& pe : pes_) PePacker::clear(pe, results_);
}

void Band::unpack(Cycle now, Cycle wake) {
  for (std::size_t index = 0; index < pes_.size(); ++index) {
    const auto lock = lock_if_near_edge(index);
    Pe& pe = pes_[index];
    Tick tick{fabric_, pe, results_, now};
    pe.wake = wake;
    for (const LinkLoad load :
         packer_.unpack(tick, index, packed_[index], {inboxes(now)[index], details(now)[index]})) {
      Lane& lane = tick.lane(load.colour);
      output_pipe(tick, lane, load.colour, load.side).sender_waits = load.wavelets == fabric_.chip.link_depth;
      // A real neighbour puts its own wavelets back, but a ghost's pipe only mirrors how many there are.
      if ((fabric_.boundary_sides(pe) >> load.side & 1) == 0 || load.wavelets == 0) continue;
      PePacker::fill(tick, load);
      lane.downstream[load.side]->sent = load.wavelets;
      lane.downstream[load.side]->waiting = 1U << opposite(load.side);
    }
    moves_.count_sent_wavelets(index);
  }
}

void Band::open_window(Cycle begin, Cycle horizon, const EngineOptions& options) {
  horizon_ = horizon;
  options_ = &options;
  if (earliest_far_timer_ >= begin + longest_window) return;
  earliest_far_timer_ = never;
  for (std::size_t block = 0; block < far_timers_.size(); ++block) {
    if (far_timers_[block] < begin + longest_window) {
      far_timers_[block] = never;
      for (std::size_t index = block * block_size; index < std::min(pes_.size(), (block + 1) * block_size);
           ++index)
        if (packed_[index].ready_at >= begin) set_timer(index, packed_[index].ready_at, begin);
    }
    earliest_far_timer_ = std::min(earliest_far_timer_, far_timers_[block]);
  }
}

void Band::run_cycle(Cycle now) {
  if (!wheel_.has_ticks_in(now)) return;
  sweep_blocks(now);
  wheel_.remove(now);
  for (const Side side : {Side::north, Side::south}) collect_crossings(static_cast<unsigned>(side), now);
  const DeferredMoves::Work paid = std::exchange(moves_.work, {});
  work.add({.moves = paid.moves,
            .payments = paid.payments,
            .streams = paid.streams,
            .scanned_blocks = wheel_.blocks(),
            .has_long_transfer = paid.has_long_transfer});
}

// No other band can ask this one's movers to pay, so a lane that has sent a wavelet there pays at once.
void Band::collect_crossings(unsigned side, Cycle now) {
  const bool is_north = side == static_cast<unsigned>(Side::north);
  if (is_north ? rows_.first == 0 : rows_.end == fabric_.layout.height) return;
  const std::size_t first = is_north ? 0 : pes_.size() - width_;
  const std::ptrdiff_t beyond = is_north ? -static_cast<std::ptrdiff_t>(width_) : std::ssize(pes_);
  Signals* signals = inboxes(now + 1) + beyond;
  for (std::size_t x = 0; x < width_; ++x) {
    const Signal signal = std::exchange(signals[x][opposite(side)], {});
    if (!signal) continue;
    if (signal.has_wavelet()) moves_.pay(first + x, signal.colour());
    const SignalDetail detail =
        signal.has_detail() ? (details(now + 1) + beyond)[x][opposite(side)] : SignalDetail{};
    crossings(side, now).push_back(
        {static_cast<std::uint16_t>(x), signal, moves_.edge_payload(side, x), detail});
  }
}

void Band::receive(unsigned side, Cycle cycle, std::span<const Crossing> crossings) {
  const std::size_t first = side == static_cast<unsigned>(Side::north) ? 0 : pes_.size() - width_;
  for (const auto& [x, signal, payload, detail] : crossings) {
    inboxes(cycle + 1)[first + x][side] = signal;
    if (signal.has_detail()) details(cycle + 1)[first + x][side] = detail;
    if (signal.has_wavelet()) *moves_.append(first + x, signal.colour(), side, 1) = payload;
    wheel_.add(first + x, cycle + 1);
  }
}

}  // namespace tilevm::wse
