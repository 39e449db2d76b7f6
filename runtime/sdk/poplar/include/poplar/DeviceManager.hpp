#pragma once

// The devices of an emulated rack: 64 IPUs, singly and in groups of 2, 4, 8 and so on.

#include <poplar/Device.hpp>

namespace poplar {

class DeviceManager {
 public:
  static DeviceManager createDeviceManager() { return {}; }

  std::size_t getNumDevices() const;
  Device getDevice(unsigned id, const OptionFlags& options = {}) const;
  std::vector<Device> getDevices(const OptionFlags& options = {}) const;
  std::vector<Device> getDevices(TargetType type, unsigned numIPUs, const OptionFlags& options = {}) const;
  std::vector<unsigned> getChildDeviceIds(unsigned parent, unsigned numIPUs = 1) const;
};

}  // namespace poplar
