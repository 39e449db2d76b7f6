#include "tilevm/runtime/sdk/dpu/library/rank.hpp"

#include <algorithm>

#include "tilevm/emulator/spread.hpp"
#include "tilevm/runtime/sdk/device_clock.hpp"
#include "tilevm/runtime/sdk/dpu/library/recorder.hpp"

namespace tilevm::dpu::sdk {
namespace {

thread_local std::span<dpu_rank_t* const> callback_ranks;

[[noreturn]] void refuse_set() {
  refuse(DPU_ERR_INVALID_DPU_SET, because("the set of DPUs has been freed, or was never allocated"));
}

void advance_clock(dpu_rank_t& rank, const RankWork& work, double asked_at) {
  const double setup = work.mram_user ? rank.link.give_mram_to(*work.mram_user, rank.enabled) : 0;
  // Ranks switch their MRAM side by side, so the first stands for all in the transfers' total.
  if (work.mram_user == MramUser::host && rank.first_number == 0) Recorder::instance().record_transfer(setup);
  rank.ready_at = end_of(work, std::max(rank.ready_at, asked_at) + setup);
}

}  // namespace

Handle& make_core(dpu_t& dpu, const Chip& chip) {
  dpu_rank_t& rank = *dpu.rank;
  const std::uint32_t number = rank.first_number + dpu.index;
  dpu.core.reset();
  if (spread::is_active() && !rank.remote) rank.remote.emplace(rank.id);
  dpu.core = rank.remote ? rank.remote->make_dpu(dpu.index, chip, number)
                         : std::make_unique<LocalHandle>(chip, number);
  return *dpu.core;
}

Handle& core_of(dpu_t& dpu) { return dpu.core ? *dpu.core : make_core(dpu, *dpu.rank->chip); }

Selection::Selection(dpu_t* dpu) : only_(dpu) {
  if (dpu == nullptr || dpu->rank->enabled == 0) refuse_set();
  if (dpu->index >= dpu->rank->enabled)
    refuse(DPU_ERR_DPU_DISABLED,
           because("member {} of slice {} is not among the {} allocated DPUs of its rank", dpu->member,
                   dpu->slice, dpu->rank->enabled));
  ranks_ = {&dpu->rank, 1};
}

Selection::Selection(dpu_rank_t* rank) {
  if (rank == nullptr || rank->enabled == 0) refuse_set();
  // A list of one rank needs a pointer that outlasts this call, and the rank's first DPU has one.
  ranks_ = {&rank->dpus[0].rank, 1};
}

Selection::Selection(const dpu_set_t& set) {
  if (set.kind == DPU_SET_DPU) {
    *this = Selection(set.dpu);
    return;
  }
  if (set.kind != DPU_SET_RANKS || set.list.nr_ranks == 0 || set.list.ranks == nullptr) refuse_set();
  ranks_ = {set.list.ranks, set.list.nr_ranks};
  for (const dpu_rank_t* rank : ranks_)
    if (rank == nullptr || rank->enabled == 0) refuse_set();
}

dpu_t& Selection::only_dpu() const {
  if (only_ == nullptr)
    refuse(DPU_ERR_INVALID_DPU_SET,
           because("this call takes one DPU, not a set of ranks")
               .help("call it for each DPU with DPU_FOREACH, even if there is only one"));
  return *only_;
}

CallbackScope::CallbackScope(std::span<dpu_rank_t* const> ranks) { callback_ranks = ranks; }
CallbackScope::~CallbackScope() { callback_ranks = {}; }
std::span<dpu_rank_t* const> CallbackScope::ranks() { return callback_ranks; }
bool CallbackScope::covers(const dpu_rank_t* rank) {
  return std::ranges::find(callback_ranks, rank) != callback_ranks.end();
}

RankLock::RankLock(const Selection& selection, bool waits_for_background)
    : ranks_(selection.ranks()), pauses_clock_(device_clock::is_enabled() && callback_ranks.empty()) {
  if (pauses_clock_) {
    device_clock::pause();
    start_ = device_clock::now();
  }
  dpu_error_t failure = DPU_OK;
  for (dpu_rank_t* rank : ranks_) {
    if (CallbackScope::covers(rank)) continue;
    const dpu_error_t status =
        waits_for_background ? rank->queue.drain_with_background() : rank->queue.drain();
    if (failure == DPU_OK) failure = status;
  }
  if (failure != DPU_OK) {
    if (pauses_clock_) device_clock::resume_at(start_);
    // The job explained itself when it failed.
    throw Failure{failure};
  }
  for (dpu_rank_t* rank : ranks_) {
    rank->mutex.lock();
    if (rank->launched_until != 0 && callback_ranks.empty())
      Recorder::instance().host_has_waited_until(rank->launched_until);
  }
}

RankLock::~RankLock() {
  double end = start_;
  for (dpu_rank_t* rank : ranks_) {
    end = std::max(end, rank->ready_at);
    rank->mutex.unlock();
  }
  if (pauses_clock_) device_clock::resume_at(end);
}

void RankLock::add_time(dpu_rank_t& rank, const RankWork& work) const { advance_clock(rank, work, start_); }

void enqueue(dpu_rank_t& rank, std::string_view call, std::function<RankWork()> work) {
  const double asked_at = callback_ranks.empty() ? device_clock::now() : 0;
  rank.queue.add([&rank, call, asked_at, work = std::move(work)](bool is_cancelled) {
    if (is_cancelled) return DPU_OK;
    return guarded(call, [&] {
      const std::lock_guard lock(rank.mutex);
      advance_clock(rank, work(), asked_at);
    });
  });
}

}  // namespace tilevm::dpu::sdk
