// Handing out ranks, and taking them back.

#include <dpu.h>
#include <dpu_management.h>

#include <algorithm>
#include <deque>
#include <tuple>

#include "tilevm/isa/dpu/registers.hpp"
#include "tilevm/runtime/sdk/dpu/library/profile.hpp"
#include "tilevm/runtime/sdk/dpu/library/rank.hpp"
#include "tilevm/runtime/sdk/dpu/library/recorder.hpp"

namespace tilevm::dpu::sdk {
namespace {

// What DPU_ALLOCATE_ALL takes unless the machine's size is set. A program may fill every MRAM, 4 GiB a rank.
constexpr std::uint32_t default_ranks_for_all = 1;

struct Pool {
  std::mutex mutex;
  std::deque<dpu_rank_t> ranks;
  // A dpu_set_t points into one of these. Freeing puts `retired` in a rank's place, so that a stale set never
  // reaches the rank's next owner.
  std::deque<std::vector<dpu_rank_t*>> lists;
  dpu_rank_t retired;

  static Pool& instance() {
    static Pool& pool = *new Pool;
    return pool;
  }

  dpu_rank_t& rank(std::uint32_t id) {
    if (id < ranks.size()) return ranks[id];
    dpu_rank_t& added = ranks.emplace_back();
    added.id = id;
    for (std::uint32_t index = 0; index < added.dpus.size(); ++index) {
      added.dpus[index].rank = &added;
      added.dpus[index].index = index;
    }
    return added;
  }
};

// A rank is a grid of control interfaces, called slices, by members. A line is one member of every slice.
std::uint32_t slices_of(const Profile& profile) {
  return std::min<std::uint32_t>(profile.dpus_per_rank, DPU_MAX_NR_CIS);
}

// The SDK switches surplus DPUs off line by line: it finishes a line that it has begun, and then begins one
// in the fullest rank, the last among equals. No rank is emptied.
std::vector<std::uint32_t> rank_sizes(const Profile& profile, std::uint32_t ranks, std::uint32_t dpus) {
  std::vector<std::uint32_t> sizes(ranks, profile.dpus_per_rank);
  const auto priority = [slices = slices_of(profile)](std::uint32_t size) {
    const bool can_spare_one = size > 1;
    const std::uint32_t missing_from_last_line = (slices - size % slices) % slices;
    return std::tuple(can_spare_one, missing_from_last_line, size);
  };
  for (std::uint32_t surplus = ranks * profile.dpus_per_rank - dpus; surplus != 0; --surplus)
    --*std::ranges::max_element(sizes.rbegin(), sizes.rend(), {}, priority);
  return sizes;
}

// The allocated DPUs fill whole lines first, but DPU_FOREACH visits them slice by slice.
void place_dpus(dpu_rank_t& rank, std::uint32_t slices) {
  dpu_t* next = rank.dpus.data();
  const auto place = [&](std::uint32_t position) {
    next->slice = position % slices;
    next->member = position / slices;
    ++next;
  };
  for (std::uint32_t slice = 0; slice < slices; ++slice)
    for (std::uint32_t position = slice; position < rank.enabled; position += slices) place(position);
  for (std::uint32_t position = rank.enabled; position < rank.dpus.size(); ++position) place(position);
}

_dpu_description_t describe(const Profile& profile) {
  const Chip& chip = *profile.chip;
  // The SDK gives the DPUs' clock as a faster one and its divisor.
  constexpr std::uint8_t clock_division = 2;
  const std::uint32_t slices = slices_of(profile);
  _dpu_description_t description{.type = CYCLE_ACCURATE_SIMULATOR};
  auto& [signature, timings, topology, memories, dpu] = description.hw;
  signature = {chip.has_second_counter ? vD_asic8_v1_4 : vD_asic8};
  timings = {static_cast<std::uint32_t>(chip.clock_hz / 1e6) * clock_division, clock_division};
  topology = {static_cast<std::uint8_t>(slices),
              static_cast<std::uint8_t>((profile.dpus_per_rank + slices - 1) / slices),
              static_cast<std::uint8_t>((1U << slices) - 1)};
  memories = {chip.size_of(mram_space), chip.size_of(wram_space) / std::uint32_t{sizeof(dpuword_t)},
              static_cast<iram_size_t>(chip.size_of(iram_space))};
  dpu = {static_cast<std::uint8_t>(chip.tasklets), chip.size_of(atomic_space), reg::general_count};
  return description;
}

// Takes every free rank when there is no count.
dpu_set_t allocate(std::optional<std::uint64_t> dpus, const Profile& profile) {
  // The first allocation reads TILEVM_OPTIONS, and fails if they are bad.
  Recorder::instance();
  if (dpus == 0) refuse(DPU_ERR_ALLOCATION, because("a set needs at least one DPU"));
  Pool& pool = Pool::instance();
  const std::lock_guard lock(pool.mutex);
  const std::uint32_t server_ranks = profile.chip->max_cores / MAX_NR_DPUS_PER_RANK;
  const std::uint32_t machine_ranks = profile.ranks.value_or(dpus ? server_ranks : default_ranks_for_all);
  std::vector<dpu_rank_t*> chosen;
  std::uint64_t found = 0;
  // A set that is spread takes as many ranks as can have a DPU each.
  const auto wants_more = [&] { return !dpus || (profile.spreads ? chosen.size() : found) < *dpus; };
  for (std::uint32_t id = 0; id < machine_ranks && wants_more(); ++id) {
    if (pool.rank(id).enabled != 0) continue;
    chosen.push_back(&pool.rank(id));
    found += profile.dpus_per_rank;
  }
  if (found < dpus.value_or(1))
    refuse(DPU_ERR_ALLOCATION,
           because("cannot allocate {} DPUs: {} are free, in a machine of {} x {}",
                   dpus ? std::to_string(*dpus) : "any", found, machine_ranks, profile.dpus_per_rank)
               .help("TILEVM_DPU_RANKS sets the number of ranks, and each set takes whole ranks"));

  const auto total = static_cast<std::uint32_t>(dpus.value_or(found));
  std::vector<dpu_rank_t*>& list = pool.lists.emplace_back(std::move(chosen));
  const std::vector<std::uint32_t> sizes = rank_sizes(profile, list.size(), total);
  const std::uint32_t max_blocks = profile.max_blocks != 0 ? profile.max_blocks : total;
  auto size = sizes.begin();
  std::uint32_t number = 0;
  for (dpu_rank_t* rank : list) {
    rank->first_number = number;
    rank->enabled = *size++;
    place_dpus(*rank, slices_of(profile));
    rank->allocation = list;
    rank->max_blocks = profile.scatter_gather ? max_blocks : 0;
    rank->chip = profile.chip;
    rank->has_fixed_chip = profile.fixes_chip;
    rank->polled = {};
    rank->link.reset();
    rank->description = describe(profile);
    number += rank->enabled;
  }
  dpu_set_t set{DPU_SET_RANKS};
  set.list = {static_cast<std::uint32_t>(list.size()), list.data()};
  return set;
}

dpu_set_t allocate_ranks(std::uint64_t ranks, Profile profile) {
  profile.spreads = false;
  return allocate(ranks * profile.dpus_per_rank, profile);
}

void release(const Selection& selection) {
  if (std::ranges::any_of(selection.ranks(), CallbackScope::covers))
    refuse(DPU_ERR_INVALID_DPU_SET, because("a callback cannot free its own ranks"));
  // A failure that the host never asked about has been printed, and must not keep the ranks allocated.
  for (dpu_rank_t* rank : selection.ranks()) rank->queue.drain_with_background();
  {
    const RankLock lock(selection);
    selection.for_each([](dpu_t& dpu) {
      dpu.core.reset();
      dpu.program.reset();
      dpu.load_number = 0;
      dpu.prepared_by_host = dpu.prepared_by_callback = nullptr;
    });
    for (dpu_rank_t* rank : selection.ranks()) rank->remote.reset();
  }
  Pool& pool = Pool::instance();
  const std::lock_guard lock(pool.mutex);
  for (dpu_rank_t* rank : selection.ranks()) {
    rank->enabled = 0;
    std::ranges::replace(rank->allocation, rank, &pool.retired);
  }
}

}  // namespace
}  // namespace tilevm::dpu::sdk

using namespace tilevm::dpu::sdk;

dpu_error_t dpu_alloc(uint32_t nr_dpus, const char* profile, dpu_set_t* set) {
  return guarded(__func__, [&] {
    dpu_set_t& result = required(set, "the set");
    result =
        allocate(nr_dpus == DPU_ALLOCATE_ALL ? std::nullopt : std::optional(nr_dpus), read_profile(profile));
  });
}

dpu_error_t dpu_alloc_ranks(uint32_t nr_ranks, const char* profile, dpu_set_t* set) {
  if (nr_ranks == DPU_ALLOCATE_ALL) return dpu_alloc(DPU_ALLOCATE_ALL, profile, set);
  return guarded(__func__, [&] {
    dpu_set_t& result = required(set, "the set");
    result = allocate_ranks(nr_ranks, read_profile(profile));
  });
}

dpu_error_t dpu_free(dpu_set_t set) {
  return guarded(__func__, [&] {
    const Selection selection(set);
    if (set.kind == DPU_SET_DPU || !std::ranges::equal(selection.ranks(), selection.ranks()[0]->allocation))
      refuse(DPU_ERR_INVALID_DPU_SET, because("only a whole set can be freed, as it was allocated"));
    release(selection);
  });
}

dpu_error_t dpu_get_rank_of_type(const char* profile, dpu_rank_t** rank) {
  return guarded(__func__, [&] {
    dpu_rank_t*& result = required(rank, "the rank");
    result = allocate_ranks(1, read_profile(profile)).list.ranks[0];
  });
}

dpu_error_t dpu_free_rank(dpu_rank_t* rank) {
  return guarded(__func__, [&] { release(Selection(rank)); });
}

dpu_error_t(dpu_get_profile_description)(const char* profile, dpu_description_t* description) {
  return guarded(__func__, [&] {
    dpu_description_t& result = required(description, "the description");
    result = new _dpu_description_t(describe(read_profile(profile)));
  });
}

void dpu_free_description(dpu_description_t description) { delete description; }
