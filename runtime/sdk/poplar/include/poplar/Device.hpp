#pragma once

// An emulated device. Each Engine has tiles of its own, so devices are never busy.

#include <map>
#include <memory>
#include <poplar/Target.hpp>

namespace poplar {

class Device {
 public:
  Device() = default;
  Device(Device&&) = default;
  Device& operator=(Device&&) = default;

  static Device createSimulatorDevice(const Target& target, const OptionFlags& = {}) {
    return Device(target, {0}, 0);
  }
  static Device createCPUDevice(unsigned = 1) { return createSimulatorDevice(Target::createCPUTarget()); }
  // The same IPUs, with only the first tiles of each.
  Device createVirtualDevice(unsigned tilesPerIPU) const {
    return Device(target_.createVirtualTarget(target_.getNumIPUs(), tilesPerIPU), ipus_, id_);
  }

  unsigned getId() const { return id_; }
  const Target& getTarget() const { return target_; }
  std::vector<unsigned> getDriverIDs() const { return ipus_; }
  bool supportsRemoteBuffers() const { return true; }

  bool hasGateway() const { return false; }
  // The attributes are those of a card, such as its temperature, and an emulated device has none.
  std::map<std::string, std::string> getAttributes() const { return {}; }
  // Loading an Engine resets its tiles.
  void reset() const {}

  bool attach() const { return is_attached_ = true; }
  void detach() const { is_attached_ = false; }
  bool isAttached() const { return is_attached_; }

  // For the library.
  Device(const Target& target, std::vector<unsigned> ipus, unsigned id)
      : target_(target), ipus_(std::move(ipus)), id_(id) {}

 private:
  Target target_;
  std::vector<unsigned> ipus_;
  unsigned id_ = 0;
  mutable bool is_attached_ = false;
};

}  // namespace poplar
