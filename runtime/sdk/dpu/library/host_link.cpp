#include "tilevm/runtime/sdk/dpu/library/host_link.hpp"

#include <dpu_types.h>

#include <algorithm>
#include <map>
#include <mutex>
#include <utility>

#include "tilevm/runtime/sdk/dpu/library/machine.hpp"

namespace tilevm::dpu::sdk {
namespace {

// The machine's keys give the main costs. The constants here are those of the shipped machine, and each is
// scaled by how far the user has changed its key.
double scale_of(double HostLinkCosts::* cost) {
  static const HostLinkCosts& shipped = as_dpu(*chips_of(Target::dpu).front()).host;
  return host_link_costs().*cost / shipped.*cost;
}

double seconds_of(double HostLinkCosts::* microseconds) { return host_link_costs().*microseconds / 1e6; }

// A process's first launch on a rank takes this much longer.
constexpr double first_launch_seconds = 90e-6;
// If a control interface has no DPU in use, a launch switches each of the rank's eight lines on its own. A
// line is one DPU of every interface.
constexpr double switch_by_lines_seconds = 185e-6;

// The part of a transfer to WRAM that does not depend on its size.
constexpr double wram_call_seconds = 21e-6;
// The ranks of one call start one after another.
constexpr double next_rank_seconds = 16e-6;

// Bytes a second, over all the DPUs of a transfer.
struct Bandwidth {
  double to_dpu;
  double broadcast;
  double from_dpu;
};

struct RankBandwidth {
  std::uint32_t dpus;
  Bandwidth mram;
};

constexpr RankBandwidth rank_bandwidths[] = {{1, {0.48e9, 0.48e9, 0.11e9}},
                                             {4, {1.4e9, 2.3e9, 0.40e9}},
                                             {16, {2.1e9, 2.7e9, 0.69e9}},
                                             {64, {4.0e9, 11e9, 1.35e9}}};

// The most bandwidth that the host has, over any number of ranks.
constexpr Bandwidth mram_ceiling{7.6e9, 21e9, 2.6e9};
constexpr Bandwidth wram_ceiling{0.16e9, 1.3e9, 0.16e9};

// Interpolates between the rows of rank_bandwidths.
double mram_bandwidth(double Bandwidth::* direction, std::uint32_t dpus) {
  const RankBandwidth* above = rank_bandwidths + 1;
  while (above->dpus < dpus) ++above;
  const RankBandwidth& below = above[-1];
  const double rise = above->mram.*direction - below.mram.*direction;
  return below.mram.*direction + rise * (dpus - below.dpus) / (above->dpus - below.dpus);
}

// When the host is busy with transfers. Ranks run on threads of their own, so their work arrives in any
// order.
class SharedTime {
 public:
  // Takes the first free seconds from `start` on, and returns when they end.
  double take(double start, double seconds) {
    const std::lock_guard lock(mutex_);
    // The new period merges with every one that it meets, and grows by the length of each.
    auto next = busy_.upper_bound(start);
    double end = start + seconds;
    if (next != busy_.begin() && std::prev(next)->second >= start) {
      start = (--next)->first;
      end = start + seconds;
    }
    for (; next != busy_.end() && next->first <= end; next = busy_.erase(next))
      end += next->second - next->first;
    busy_.emplace(start, end);
    if (busy_.size() > remembered_periods) busy_.erase(busy_.begin());
    return end;
  }

 private:
  static constexpr std::size_t remembered_periods = 1 << 16;

  std::mutex mutex_;
  // From the start of each period to its end.
  std::map<double, double> busy_;
};

}  // namespace

RankWork launch_work(double seconds) {
  return {.seconds = seconds_of(&HostLinkCosts::launch_us) + seconds, .mram_user = MramUser::dpus};
}

double RankLink::give_mram_to(MramUser user, std::uint32_t allocated_dpus) {
  if (std::exchange(mram_user_, user) == user) return 0;
  const double switch_seconds = seconds_of(&HostLinkCosts::switch_us);
  if (user == MramUser::host) return switch_seconds;
  return (allocated_dpus < DPU_MAX_NR_CIS ? switch_by_lines_seconds * scale_of(&HostLinkCosts::switch_us)
                                          : switch_seconds) +
         (std::exchange(has_launched_, true) ? 0
                                             : first_launch_seconds * scale_of(&HostLinkCosts::launch_us));
}

RankWork TransferTime::add_rank(std::uint32_t dpus, bool is_broadcast) {
  if (dpus == 0) return {};
  auto direction = to_dpu_ ? &Bandwidth::to_dpu : &Bandwidth::from_dpu;
  if (to_dpu_ && is_broadcast) direction = &Bandwidth::broadcast;
  const double all_bytes = 1.0 * bytes_ * dpus;
  RankWork work{next_rank_seconds * ranks_++};
  if (space_ == mram_space) {
    work.mram_user = MramUser::host;
    const double faster = scale_of(!to_dpu_       ? &HostLinkCosts::from_mram_gbps
                                   : is_broadcast ? &HostLinkCosts::broadcast_gbps
                                                  : &HostLinkCosts::to_mram_gbps);
    work.seconds +=
        seconds_of(&HostLinkCosts::mram_call_us) + all_bytes / faster / mram_bandwidth(direction, dpus);
    work.shared_seconds = all_bytes / faster / mram_ceiling.*direction;
  } else {
    // WRAM and IRAM are reached a word at a time through the control interfaces. Each serves its DPUs in
    // turn, unless they all get the same word.
    const std::uint32_t turns = direction == &Bandwidth::broadcast ? 1 : (dpus - 1) / DPU_MAX_NR_CIS + 1;
    work.seconds +=
        wram_call_seconds + seconds_of(&HostLinkCosts::wram_word_us) * turns * bytes_ / sizeof(dpuword_t);
    work.shared_seconds = all_bytes * scale_of(&HostLinkCosts::wram_word_us) / wram_ceiling.*direction;
  }
  total_ = {std::max(total_.seconds, work.seconds), total_.shared_seconds + work.shared_seconds};
  return work;
}

double TransferTime::seconds() const { return std::max(total_.seconds, total_.shared_seconds); }

double end_of(const RankWork& work, double start) {
  // Never destroyed, since ranks may still be at work when the host exits.
  static SharedTime& shared = *new SharedTime;
  return std::max(start + work.seconds,
                  work.shared_seconds == 0 ? 0 : shared.take(start, work.shared_seconds));
}

}  // namespace tilevm::dpu::sdk
