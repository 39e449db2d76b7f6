#pragma once

// A rank of libdpu's whose DPUs live in a process of `tilevm mpi`. Each rank has a connection of its own, so
// that ranks work through their queues side by side. Everything here throws Error.

#include "tilevm/emulator/dpu/handle.hpp"

namespace tilevm::spread {

struct RankSession;

class RemoteRank {
 public:
  // Ranks are dealt out to the processes in turn.
  explicit RemoteRank(std::uint32_t rank_number);

  // Replaces the DPU that is in this place of the rank, if any.
  std::unique_ptr<dpu::Handle> make_dpu(std::uint32_t slot, const dpu::Chip& chip, std::uint32_t number);

  // Loads and writes are sent in batches, and a failure among them shows only at some later call. `flush`
  // sends them now, and `settle` also waits for them.
  void flush();
  void settle();

 private:
  std::shared_ptr<RankSession> rank_;
};

// As dpu::make_machine, for DPUs that came from RemoteRank. Those of each rank must be next to one another.
std::unique_ptr<Machine> make_proxy(std::span<dpu::Handle* const> dpus);

}  // namespace tilevm::spread
