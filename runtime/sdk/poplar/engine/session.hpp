#pragma once

// Applies TILEVM_OPTIONS to all of a process's Engines, on any thread, and writes their files when it exits.

#include <mutex>

#include "tilevm/runtime/session/monitor.hpp"

namespace tilevm::ipu::sdk {

class Session {
 public:
  // Throws invalid_option for bad options.
  static Session& instance();

  // Engines take turns, a step at a time, so that the run has one clock.
  auto lock() { return std::unique_lock(mutex_); }
  // All but its options need the lock.
  Monitor& monitor() { return monitor_; }

 private:
  Session();
  void write_files();

  std::recursive_mutex mutex_;
  Monitor monitor_;
};

// Under --device-clock, the host's timers show the device's time for as long as this lives.
class DeviceTime {
 public:
  DeviceTime();
  DeviceTime(const DeviceTime&) = delete;
  ~DeviceTime();

  void add(double seconds) { end_ += seconds; }

 private:
  double end_;
};

}  // namespace tilevm::ipu::sdk
