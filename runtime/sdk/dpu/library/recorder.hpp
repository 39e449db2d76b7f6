#pragma once

#include <atomic>
#include <cmath>
#include <map>
#include <mutex>

#include "tilevm/runtime/sdk/dpu/library/launch_order.hpp"
#include "tilevm/runtime/session/monitor.hpp"

namespace tilevm::dpu::sdk {

// Applies TILEVM_OPTIONS to the process's launches, from any thread, and writes their files when it exits.
class Recorder {
 public:
  // Throws Error for bad options.
  static Recorder& instance();

  // The DPUs of a launch that run together: all of them, or one rank of an asynchronous launch.
  struct Part {
    std::vector<std::uint32_t> numbers;
    // How many DPUs may be running meanwhile, these included.
    std::uint32_t concurrent_dpus = 0;
    // The cycle of the run at which they start.
    std::uint64_t start = 0;
    // Where they are in the server. Unlike their numbers, these differ from one set to another.
    std::vector<std::uint32_t> places;
  };

  // Runs the part and closes its ticket (launch_order.hpp). Prints its fault, and the warnings that are new.
  // If the run is watched, as by a trace or a checker, parts run one at a time, and all their output appears
  // in the order of their tickets.
  LaunchResult run(Machine& machine, Part part, Ticket& ticket);
  // Adds one call of dpu_launch to the statistics. It may have run as several parts, and ended at cycle
  // `end`.
  void record_launch(const Machine& machine, const Statistics& statistics, const LaunchPosition& position,
                     std::uint64_t end);

  // The cycle of the run up to which the host has waited, before which nothing that it asks for can start.
  std::uint64_t host_cycle() const { return host_cycle_; }
  // Advances host_cycle, and returns its new value.
  std::uint64_t host_waits_for(std::uint64_t cycles) { return host_cycle_ += cycles; }
  void host_has_waited_until(std::uint64_t cycle) {
    for (std::uint64_t known = host_cycle_;
         known < cycle && !host_cycle_.compare_exchange_weak(known, cycle);)
      continue;
  }

  void record_transfer(double seconds) {
    if (seconds != 0) transfer_picoseconds_ += std::llround(seconds * 1e12);
  }
  // Estimating a small transfer's time takes longer than doing it, so it is left out unless someone will see
  // it.
  bool times_transfers() const { return times_transfers_; }
  const MachineRequest& machine() const { return monitor_.options().machine; }
  bool is_checking() const { return monitor_.options().check; }

 private:
  Recorder();
  void write_files();
  void write_due_output();
  void write_first_held_output();

  // Guards the monitor and the held output. A watched part holds it for as long as it runs.
  std::recursive_mutex mutex_;
  Monitor monitor_;
  const bool is_watched_ = monitor_.is_watching();
  bool times_transfers_ = monitor_.options().device_clock || !monitor_.options().statistics_file.empty();
  // Whole picoseconds add up to the same total in any order, which floating-point seconds would not.
  std::atomic<std::uint64_t> transfer_picoseconds_ = 0;
  std::atomic<std::uint64_t> host_cycle_ = 0;
  // Writes the output of each part that ran before an earlier ticket was closed.
  std::map<LaunchPosition, std::function<void()>> held_output_;
};

}  // namespace tilevm::dpu::sdk
