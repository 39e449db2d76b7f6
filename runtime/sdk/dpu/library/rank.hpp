#pragma once

// What the C API's opaque types are, and how a call selects and locks them. Ranks are never destroyed, so a
// handle that outlives dpu_free gets an error and not a crash.

#include <dpu_description.h>
#include <dpu_runner.h>
#include <dpu_transfer_matrix.h>

#include <array>
#include <optional>

#include "tilevm/emulator/dpu/handle.hpp"
#include "tilevm/emulator/spread/host/remote_rank.hpp"
#include "tilevm/runtime/sdk/dpu/library/failure.hpp"
#include "tilevm/runtime/sdk/dpu/library/host_link.hpp"
#include "tilevm/runtime/sdk/dpu/library/job_queue.hpp"

namespace tilevm::dpu::sdk {
class HostProgram;
}

struct dpu_t {
  dpu_rank_t* rank = nullptr;
  // Its index in the rank's array, where the allocated DPUs come first.
  std::uint32_t index = 0;
  // Its control interface, and its place on that interface.
  dpu_slice_id_t slice = 0;
  dpu_member_id_t member = 0;
  // The emulated DPU. It is made when first needed, since its chip is that of the program.
  std::unique_ptr<tilevm::dpu::Handle> core;
  std::shared_ptr<tilevm::dpu::sdk::HostProgram> program;
  // Which call of dpu_load brought the program, from 1. To the SDK each call brings a different one.
  std::uint64_t load_number = 0;
  // The buffers given to dpu_prepare_xfer. A callback has its own, as the host may be preparing the next
  // transfer meanwhile.
  void* prepared_by_host = nullptr;
  void* prepared_by_callback = nullptr;
};

struct dpu_rank_t {
  std::uint32_t id = 0;
  std::array<dpu_t, MAX_NR_DPUS_PER_RANK> dpus;
  // How many DPUs are allocated, from the first on: none in a free rank.
  std::uint32_t enabled = 0;
  // The number of the rank's first DPU within the allocated set. Messages name DPUs by these numbers.
  std::uint32_t first_number = 0;
  // All the ranks of that set.
  std::span<dpu_rank_t*> allocation;
  // The most blocks that a scatter-gather transfer may have for each DPU; 0 unless the profile enables those.
  std::uint32_t max_blocks = 0;
  const tilevm::dpu::Chip* chip = nullptr;
  bool has_fixed_chip = false;
  _dpu_description_t description{};
  _dpu_run_context_t polled{};

  tilevm::dpu::sdk::JobQueue queue;
  // Guards the DPUs' memories and the members below.
  std::recursive_mutex mutex;
  tilevm::dpu::sdk::RankLink link;
  // Under `tilevm mpi`, the way to the process that holds the DPUs. It is made with the first of them.
  std::optional<tilevm::spread::RemoteRank> remote;
  // When the hardware would have finished all that was asked of it, on the device clock.
  double ready_at = 0;
  // The cycle of the run at which its last launch ended.
  std::uint64_t launched_until = 0;
};

namespace tilevm::dpu::sdk {

// Gives the DPU a new emulated one, with empty memories.
Handle& make_core(dpu_t& dpu, const Chip& chip);
Handle& core_of(dpu_t& dpu);

// The DPUs that a dpu_set_t stands for.
class Selection {
 public:
  // Throws Failure unless they are allocated.
  explicit Selection(const dpu_set_t& set);
  explicit Selection(dpu_t* dpu);
  explicit Selection(dpu_rank_t* rank);

  std::span<dpu_rank_t* const> ranks() const { return ranks_; }
  std::span<dpu_t> dpus_in(dpu_rank_t& rank) const {
    return only_ != nullptr ? std::span(only_, 1) : std::span(rank.dpus).first(rank.enabled);
  }
  // Throws Failure if the set is one of ranks.
  dpu_t& only_dpu() const;

  template <class Visit>
  void for_each(const Visit& visit) const {
    for (dpu_rank_t* rank : ranks_)
      for (dpu_t& dpu : dpus_in(*rank)) visit(dpu);
  }

 private:
  std::span<dpu_rank_t* const> ranks_;
  dpu_t* only_ = nullptr;
};

// Marks the thread that runs a blocking callback. The callback is at the head of these ranks' queues, so its
// own calls on them must not wait for the queues.
class CallbackScope {
 public:
  explicit CallbackScope(std::span<dpu_rank_t* const> ranks);
  CallbackScope(const CallbackScope&) = delete;
  CallbackScope& operator=(const CallbackScope&) = delete;
  ~CallbackScope();

  static bool covers(const dpu_rank_t* rank);
  // The ranks of this thread's scope. Empty on the host's own threads.
  static std::span<dpu_rank_t* const> ranks();
};

// Locks the ranks of a synchronous call, once their queues are empty. On the device clock the call
// lasts until the last rank is ready.
class RankLock {
 public:
  // Throws Failure if an asynchronous call had failed.
  explicit RankLock(const Selection& selection, bool waits_for_background = false);
  RankLock(const RankLock&) = delete;
  RankLock& operator=(const RankLock&) = delete;
  ~RankLock();

  // Adds the work to the rank's time on the device clock.
  void add_time(dpu_rank_t& rank, const RankWork& work) const;

 private:
  std::span<dpu_rank_t* const> ranks_;
  bool pauses_clock_ = false;
  double start_ = 0;
};

// Queues work on a rank. It returns the time that the hardware would take, or throws.
void enqueue(dpu_rank_t& rank, std::string_view call, std::function<RankWork()> work);

}  // namespace tilevm::dpu::sdk
