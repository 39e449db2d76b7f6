#pragma once

// Stands in for the host during a launch: it takes the engine's calls from any thread, and sends them on as
// events. It ends the launch, by throwing Abandoned, once the host has gone.

#include <chrono>
#include <mutex>

#include "tilevm/emulator/spread/protocol/launches.hpp"
#include "tilevm/emulator/spread/server/channel.hpp"

namespace tilevm::spread {

class ServedLaunch final : Observer, check::FindingSink {
 public:
  ServedLaunch(Channel& channel, RunRequest request, const Machine& machine, std::uint32_t first_core);

  const EngineOptions& options() const { return options_; }

  // Asks the host, unless it has been asked only a moment ago.
  bool is_interrupted();
  // Call this before the result is sent.
  void send_remaining_events();
  // Empty unless the host has asked for one.
  std::optional<profile::ProfileRecord> profile() const;

 private:
  using Clock = std::chrono::steady_clock;

  void instruction(const Step& step) override;
  CycleSpan next_wanted(std::uint32_t core, Cycle from) const override;
  bool wants_more(std::uint32_t core, Cycle cycle) const override;
  void add(check::Finding finding) override;
  void end_core(std::uint32_t core) override;
  void report_progress(std::uint32_t core, Cycle cycle);

  // The mutex must be held for these.
  void put(Event event, const auto&... details) const;
  void send_if_full();
  void send_events();
  bool ask(Event question, const auto&... details) const;

  Channel& channel_;
  const RunRequest request_;
  const Machine& machine_;
  const std::uint32_t first_core_;
  EngineOptions options_;
  profile::Collector collector_;

  mutable std::mutex mutex_;
  mutable Packer events_;
  mutable bool holds_steps_ = false;
  Clock::time_point next_progress_;
  Clock::time_point next_interruption_;
};

}  // namespace tilevm::spread
