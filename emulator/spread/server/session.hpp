#pragma once

// What a serving process holds for one of a host's connections.

#include <map>

#include "tilevm/emulator/spread/protocol/calls.hpp"
#include "tilevm/emulator/spread/server/served_launch.hpp"

namespace tilevm::spread {

// An ExchangeShare that is ready to be made.
struct ServedRound {
  std::map<std::uint32_t, ipu::Exchange> sent;
  std::map<std::uint32_t, ipu::Exchange> received;
};

struct Session {
  template <class Kind>
  Kind& machine_as() const {
    return dynamic_cast<Kind&>(*machine);
  }

  std::shared_ptr<const Image> unpack(const PackedImage& image) const {
    return unpack_image(unpack_chip(image.chip, load_plugin), image.contents);
  }

  Channel& channel;
  const PluginLoader& load_plugin;

  // A rank's DPUs by their slots, and the program that is to be loaded on them.
  std::map<std::uint32_t, dpu::LocalHandle> dpus;
  std::shared_ptr<const dpu::Executable> program;

  // Some tiles of a graph, and its exchanges by their numbers.
  std::unique_ptr<ipu::Device> device;
  std::map<std::uint32_t, std::vector<ServedRound>> exchanges;

  std::unique_ptr<PeerGroup> peers;
  // A MachinePart, or a region of a wafer.
  std::unique_ptr<Machine> machine;
  // The host's number for the machine's core 0. A wafer's region numbers its PEs as the host does.
  std::uint32_t first_core = 0;
  // Lasts from the first step of a part's launch to the second.
  std::optional<ServedLaunch> launch;
};

}  // namespace tilevm::spread
