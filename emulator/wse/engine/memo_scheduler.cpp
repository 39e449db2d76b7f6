#include "tilevm/emulator/wse/engine/memo_scheduler.hpp"

#include "tilevm/emulator/float_mode.hpp"
#include "tilevm/emulator/thread_pool.hpp"
#include "tilevm/emulator/wse/vector/host_vectors.hpp"
#include "tilevm/support/platform/process.hpp"

namespace tilevm::wse {
namespace {

constexpr auto north_side = static_cast<unsigned>(Side::north);
constexpr auto south_side = static_cast<unsigned>(Side::south);

// Host threads meet in every cycle, which pays only for so many PEs, and so many ticks, in each band.
constexpr std::size_t least_pes_per_band = 1024;
constexpr std::uint64_t least_ticks_per_band = 128;
// A wavelet between two bands is not moved in bulk, so most rows should lie within a band.
constexpr std::size_t least_rows_per_band = 8;

// What the regions agree on after a window.
struct WindowReport {
  MemoWork work;
  Cycle earliest = never;
  bool has_threads = false;
  bool is_memo_full = false;
};

void join_reports(WindowReport& whole, const WindowReport& next) {
  whole.work.add(next.work);
  whole.earliest = std::min(whole.earliest, next.earliest);
  whole.has_threads = whole.has_threads || next.has_threads;
  whole.is_memo_full = whole.is_memo_full || next.is_memo_full;
}

// The host may take a neighbour's place at any link, and that neighbour would not hear of its wavelets.
bool is_fed_over_inner_link(const Fabric& fabric, const Pe& pe) {
  bool is_fed = false;
  each_bit(pe.router.busy, [&](unsigned colour) {
    if (const HostLink* host = pe.router.lanes[colour]->host)
      each_bit(fabric.inward_sides(pe), [&](unsigned side) { is_fed |= host->incoming[side].size() != 0; });
  });
  return is_fed;
}

}  // namespace

bool MemoScheduler::can_pack(const Fabric& fabric) {
  const auto is_fed = [&](const Pe& pe) { return is_fed_over_inner_link(fabric, pe); };
  return host_has_vectors() && (!fabric.has_host_links() || std::ranges::none_of(fabric.pes(), is_fed));
}

MemoScheduler::MemoScheduler(Fabric& fabric, Memo& memo, std::span<JobResults> results,
                             std::span<const Boundary> boundaries, MemoBudget& budget,
                             const EngineOptions& options, Cycle now, Cycle last_activity)
    : fabric_(fabric),
      memo_(memo),
      results_(results.front()),
      boundaries_(boundaries),
      budget_(budget),
      now_(now) {
  const Rows rows = fabric.regions.own_rows();
  const std::size_t threads = options.jobs != 0 ? options.jobs : usable_processors();
  has_threads_ = threads > 1;
  const std::size_t worthwhile =
      std::min(fabric.pes().size() / least_pes_per_band, rows.count() / least_rows_per_band);
  const auto count = static_cast<std::uint32_t>(
      std::min({threads, results.size(), std::size_t{rows.count()},
                budget.is_forced() ? threads : std::max<std::size_t>(worthwhile, 1)}));
  for (std::uint32_t band = 0; band < count; ++band)
    bands_.emplace_back(
        fabric,
        Rows{rows.first + band * rows.count() / count, rows.first + (band + 1) * rows.count() / count}, memo,
        results[band], edge_mutex_);

  // If the wafer goes quiet without further activity, its clock goes back to the last. Times count from
  // there, so that none is lost that would then lie ahead again.
  for_each_band([&](std::uint32_t band) { bands_[band].describe_pes(now, std::min(now, last_activity)); });
  for_each_band([&](std::uint32_t band) { bands_[band].clear_pes(); });
  clear_ghosts();
}

void MemoScheduler::for_each_band(const std::function<void(std::uint32_t)>& work,
                                  bool is_worth_threads) const {
  const auto count = static_cast<std::uint32_t>(bands_.size());
  if (is_worth_threads && count > 1) return parallel_for(count, count, work);
  for (std::uint32_t band = 0; band < count; ++band) work(band);
}

void MemoScheduler::clear_ghosts() {
  fabric_.for_each_ghost([&](Pe& ghost) {
    PePacker::clear(ghost, results_);
    for (Lane* lane : ghost.router.lanes)
      if (lane != nullptr) lane->sent = 0;
  });
}

// A PE that need not be due has one idle tick.
void MemoScheduler::unpack() {
  const DefaultFloatMode float_mode;
  const Cycle wake = is_empty() ? never : now_;
  clear_ghosts();
  for_each_band([&](std::uint32_t band) { bands_[band].unpack(now_, wake); });
}

bool MemoScheduler::is_memo_full() const { return memo_.size() > budget_.largest_memo(); }

Cycle MemoScheduler::earliest() const {
  Cycle first = never;
  for (const Band& band : bands_) first = std::min(first, band.earliest(now_));
  return first;
}

void MemoScheduler::receive_crossings(std::size_t band, Cycle cycle) {
  const auto receive = [&](unsigned side, Band& sender) {
    std::vector<Crossing>& crossings = sender.crossings(opposite(side), cycle);
    bands_[band].receive(side, cycle, crossings);
    crossings.clear();
  };
  if (band != 0) receive(north_side, bands_[band - 1]);
  if (band + 1 != bands_.size()) receive(south_side, bands_[band + 1]);
}

void MemoScheduler::meet_regions(Cycle cycle) {
  const auto band_at = [&](const Boundary& boundary) -> Band& {
    return boundary.side() == north_side ? bands_.front() : bands_.back();
  };
  for (const Boundary& boundary : boundaries_) {
    std::vector<Crossing>& crossings = band_at(boundary).crossings(boundary.side(), cycle);
    fabric_.regions.send(boundary.process(), pack(crossings));
    crossings.clear();
  }
  for (const Boundary& boundary : boundaries_)
    band_at(boundary).receive(boundary.side(), cycle,
                              fabric_.regions.receive<std::vector<Crossing>>(boundary.process()));
}

MemoWork MemoScheduler::run_window(Cycle begin, Cycle end) {
  Cycle now = begin;
  const std::function<void(std::uint32_t)> run_band = [&](std::uint32_t band) {
    receive_crossings(band, now - 1);
    bands_[band].run_cycle(now);
  };
  // A test has its bands on threads only now and then, since it would mostly wait for them.
  const bool is_worth_threads =
      budget_.is_forced() ? begin % 8 == 0 : ticks_per_cycle_ >= least_ticks_per_band * bands_.size();
  for (; now < end; ++now) {
    for_each_band(run_band, is_worth_threads);
    meet_regions(now);
  }
  MemoWork work;
  for (std::size_t band = 0; band < bands_.size(); ++band) {
    receive_crossings(band, end - 1);
    work.add(std::exchange(bands_[band].work, {}));
  }
  results_.memoised_ticks += work.ticks - work.full_ticks;
  ticks_per_cycle_ = work.ticks / (end - begin);
  return work;
}

Cycle MemoScheduler::run(Cycle until, Cycle horizon, const EngineOptions& options) {
  const DefaultFloatMode float_mode;
  for (Cycle begin = fabric_.regions.least(earliest()); begin < until;) {
    now_ = std::min(until, begin + Band::longest_window);
    for (Band& band : bands_) band.open_window(begin, horizon, options);
    const MemoWork work = run_window(begin, now_);
    const WindowReport whole =
        fabric_.regions.combine(WindowReport{work, earliest(), has_threads_, is_memo_full()}, join_reports);
    if (!budget_.charge(whole.work, now_ - begin, whole.has_threads) || whole.is_memo_full) return now_;
    begin = whole.earliest;
  }
  now_ = until;
  return never;
}

}  // namespace tilevm::wse
