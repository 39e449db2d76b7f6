#pragma once

// The tiles of a graph, which may be in this process or, under `tilevm mpi`, in others. The graph's host
// moves data among them, and launches each compute set on just the tiles that have work.

#include <array>
#include <map>

#include "tilevm/emulator/ipu/exchange.hpp"
#include "tilevm/emulator/machine.hpp"
#include "tilevm/isa/ipu/chip.hpp"

namespace tilevm::ipu {

struct TileContents {
  // An index into the device's images.
  std::uint32_t image = 0;
  // What faults call the host's data.
  std::vector<Symbol> names;
};

// By the numbers of the tiles that exist. Every tile that a Device is told of must be among them.
using TileMap = std::map<std::uint32_t, TileContents>;

struct DeviceSettings {
  // $TILE_ID starts again on each chip.
  std::uint32_t tiles_per_chip = 0;
  // What $FP_ICTL holds at first.
  std::uint32_t float_modes = 0;
  // Mixed into the seed of each worker's random generator.
  std::uint32_t seed = 0;
  // The most host threads for an exchange, or 0 for all processors.
  unsigned jobs = 0;
};

struct TileStart {
  std::uint32_t tile = 0;
  // The supervisor gets this in place of the launch's first argument.
  std::uint32_t argument = 0;
};

// What a host can read and set of a tile, besides its memory.
struct TileControls {
  // Of each worker's random generator.
  std::array<std::array<std::uint32_t, 4>, most_workers> seeds{};
  // $FP_ICTL.
  std::uint32_t float_modes = 0;
};

using ControlMap = std::map<std::uint32_t, TileControls>;

// Lists of tiles are in ascending order. Under `tilevm mpi`, everything here may throw Error.
class Device {
 public:
  virtual ~Device() = default;

  // The device may know the exchange by its address from then on, so that must not be used for another.
  virtual void copy(const Exchange& exchange) = 0;
  // One side of these moves is in the host's memory, which may be null only if there are none.
  virtual void read(const Exchange& exchange, std::uint8_t* host) = 0;
  virtual void write(const Exchange& exchange, const std::uint8_t* host) = 0;

  // A machine of tiles that share an image, whose cycle counters will show `now` at its launch. It is of use
  // until the next one is made, and must not outlive the device or `starts`.
  virtual std::unique_ptr<Machine> select(std::span<const TileStart> starts, Cycle now) = 0;
  // Whether the local consensus of all these tiles was true at the end of their last launch.
  virtual bool has_consensus(std::span<const TileStart> starts) = 0;

  // Of all tiles.
  virtual ControlMap controls() = 0;
  virtual void set_controls(const ControlMap& controls) = 0;
};

// A device in this process, whose machines are MachineParts. An image that no tile has may be null.
std::unique_ptr<Device> make_device(std::span<const std::shared_ptr<const Image>> images,
                                    const TileMap& tiles, const DeviceSettings& settings);

// "supervisor" or "worker 2".
std::string name_of_thread(std::uint32_t thread);

}  // namespace tilevm::ipu
