#pragma once

// Stands in for the host's observer in each region of a spread wafer. It keeps the region's steps until all
// regions have reached the same cycle, and the host's process then shows them in one process's order.

#include <functional>

#include "tilevm/emulator/remote_steps.hpp"
#include "tilevm/emulator/wse/regions/regions.hpp"

namespace tilevm::wse {

class RegionObserver final : public Observer {
 public:
  // Makes a call of the host's observer, but only in the host's process.
  using CallHost = std::function<void(const std::function<void()>&)>;

  // Collective. `hosts` matters only in the host's process.
  RegionObserver(const Regions& regions, const tilevm::Chip& chip, std::uint32_t cores, Observer* hosts,
                 CallHost call_host);

  void instruction(const Step& step) override { put_step(steps_, step, chip_); }
  CycleSpan next_wanted(std::uint32_t core, Cycle from) const override {
    return wanted_.next_wanted(core, from);
  }

  // These two are collective. The region's steps must have come in the order of their cycles and cores.
  bool wants_more(std::uint32_t core, Cycle cycle) const override;
  void show_steps();

 private:
  const Regions& regions_;
  const tilevm::Chip& chip_;
  Observer* hosts_;
  CallHost call_host_;
  WantedSteps wanted_;
  Packer steps_;
};

}  // namespace tilevm::wse
