#include "tilevm/runtime/sdk/poplar/engine/session.hpp"

#include <cstdio>
#include <cstdlib>
#include <exception>

#include "tilevm/runtime/sdk/device_clock.hpp"
#include "tilevm/runtime/sdk/poplar/graph/errors.hpp"

namespace tilevm::ipu::sdk {

Session& Session::instance() {
  // Never destroyed, since a host's own static Engine may outlive it.
  static Session& session = *reporting_as<poplar::invalid_option>([] { return new Session; });
  return session;
}

Session::Session() : monitor_(run_options_from_environment()) {
  if (monitor_.options().device_clock) device_clock::enable();
  std::atexit([] { instance().write_files(); });
  // Few hosts catch a fault on a tile, and its profile and trace are the ones that a user most wants.
  if (monitor_.options().output_files().empty()) return;
  static const std::terminate_handler earlier = std::set_terminate([] {
    instance().write_files();
    earlier();
  });
}

void Session::write_files() {
  // In a forked child the lock may belong to a thread that was not copied.
  if (monitor_.is_forked_copy()) return;
  const auto held = lock();
  try {
    monitor_.finish_for_host();
  } catch (const Error& error) {
    std::fputs(error.what(), stderr);
  }
}

DeviceTime::DeviceTime() : end_(device_clock::now()) {
  if (device_clock::is_enabled()) device_clock::pause();
}

DeviceTime::~DeviceTime() {
  if (device_clock::is_enabled()) device_clock::resume_at(end_);
}

}  // namespace tilevm::ipu::sdk
