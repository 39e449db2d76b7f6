// Host functions that run in their place among a rank's asynchronous calls.

#include <dpu.h>
#include <dpu_management.h>

#include <algorithm>

#include "tilevm/runtime/sdk/device_clock.hpp"
#include "tilevm/runtime/sdk/dpu/library/launch_order.hpp"
#include "tilevm/runtime/sdk/dpu/library/rank.hpp"

namespace tilevm::dpu::sdk {
namespace {

// The index that a callback gets with a set that is not one of the caller's ranks.
constexpr std::uint32_t whole_set = UINT32_MAX;

// One call of the host's function. It runs when all its ranks have reached it.
class Callback : public std::enable_shared_from_this<Callback> {
 public:
  Callback(const dpu_set_t& set, std::function<dpu_error_t(dpu_set_t)> function, bool is_blocking)
      : set_(set), function_(std::move(function)), is_blocking_(is_blocking), asked_at_(device_clock::now()) {
    const Selection selection(set);
    // The host's own list may be gone by the time the call runs.
    ranks_.assign(selection.ranks().begin(), selection.ranks().end());
    if (set.kind == DPU_SET_RANKS && ranks_.size() == 1) set_.list.ranks = &ranks_[0]->dpus[0].rank;
    ranks_to_arrive_ = ranks_.size();
  }

  void enqueue() {
    // Two calls that stood in opposite orders in two queues would wait for each other.
    static std::mutex order;
    const std::lock_guard lock(order);
    for (dpu_rank_t* rank : ranks_)
      rank->queue.add(
          [call = shared_from_this(), rank](bool is_cancelled) { return call->arrive(*rank, is_cancelled); });
  }

 private:
  // Each rank's thread comes here. The last to arrive makes the call, and the others wait for it if it is
  // blocking.
  dpu_error_t arrive(dpu_rank_t& rank, bool is_cancelled) {
    std::unique_lock lock(mutex_);
    is_cancelled_ |= is_cancelled;
    if (--ranks_to_arrive_ != 0) {
      if (is_blocking_) finished_.wait(lock, [&] { return has_finished_; });
      return DPU_OK;
    }
    const dpu_error_t status = is_cancelled_ ? DPU_OK : run(rank);
    has_finished_ = true;
    finished_.notify_all();
    return status;
  }

  dpu_error_t run(dpu_rank_t& last) {
    if (!is_blocking_) {
      last.queue.add_in_background([call = shared_from_this()](bool) { return call->invoke(); });
      return DPU_OK;
    }
    const CallbackScope scope(ranks_);
    {
      // On the device clock, the callback begins when the last of its ranks is ready.
      const RankLock lock{Selection(set_)};
      double start = asked_at_;
      for (const dpu_rank_t* rank : ranks_) start = std::max(start, rank->ready_at);
      for (dpu_rank_t* rank : ranks_) rank->ready_at = start;
    }
    return invoke();
  }

  dpu_error_t invoke() {
    return ticket_.run_callback([this] { return function_(set_); });
  }

  dpu_set_t set_;
  std::function<dpu_error_t(dpu_set_t)> function_;
  bool is_blocking_;
  double asked_at_;
  std::vector<dpu_rank_t*> ranks_;
  Ticket ticket_;

  std::mutex mutex_;
  std::condition_variable finished_;
  std::size_t ranks_to_arrive_ = 0;
  bool is_cancelled_ = false;
  bool has_finished_ = false;
};

}  // namespace
}  // namespace tilevm::dpu::sdk

using namespace tilevm::dpu::sdk;

dpu_error_t dpu_callback(dpu_set_t set, dpu_error_t (*callback)(dpu_set_t, uint32_t, void*), void* argument,
                         dpu_callback_flags_t flags) {
  return guarded(__func__, [&] {
    const Selection selection(set);
    required(callback, "the callback");
    const bool is_async = (flags & DPU_CALLBACK_ASYNC) != 0;
    const bool is_blocking = (flags & DPU_CALLBACK_NONBLOCKING) == 0;
    if (!is_async && !is_blocking)
      refuse(DPU_ERR_NONBLOCKING_SYNC_CALLBACK, because("DPU_CALLBACK_NONBLOCKING needs DPU_CALLBACK_ASYNC"));

    const auto start = [&](const dpu_set_t& part, std::uint32_t index) {
      const auto function = [=](dpu_set_t given) { return callback(given, index, argument); };
      // Inside another callback the queue is held up by this very thread.
      if (is_async || !CallbackScope::covers(selection.ranks()[0]))
        std::make_shared<Callback>(part, function, is_blocking)->enqueue();
      else if (const dpu_error_t status = function(part); status != DPU_OK)
        throw Failure{status};
    };
    if ((flags & DPU_CALLBACK_SINGLE_CALL) != 0 || set.kind == DPU_SET_DPU)
      start(set, whole_set);
    else
      for (std::uint32_t index = 0; index < set.list.nr_ranks; ++index)
        start(dpu_set_from_rank(&set.list.ranks[index]), index);
    // Taking the lock waits for the queues, and so for the callbacks.
    if (!is_async) const RankLock lock(selection);
  });
}
