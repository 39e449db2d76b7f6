#pragma once

// The proxy of a graph's tiles. Each process holds an equal run of them.

#include "tilevm/emulator/ipu/device.hpp"

namespace tilevm::spread {

// As ipu::make_device. Throws Error.
std::unique_ptr<ipu::Device> make_device_proxy(std::span<const std::shared_ptr<const Image>> images,
                                               const ipu::TileMap& tiles,
                                               const ipu::DeviceSettings& settings);

}  // namespace tilevm::spread
