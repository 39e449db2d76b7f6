#pragma once

// Tiles that may outlive any one Machine, as those of a Device do.

#include <memory>
#include <optional>
#include <vector>

#include "tilevm/emulator/ipu/tile.hpp"
#include "tilevm/emulator/machine.hpp"

namespace tilevm::ipu {

// An image made ready to run, which any number of tiles may share.
struct LoadedProgram;
std::shared_ptr<LoadedProgram> load_program(std::shared_ptr<const Image> image);

struct LoadedTile {
  LoadedTile(std::shared_ptr<LoadedProgram> shared_program, std::uint32_t number);
  LoadedTile(const LoadedTile&) = delete;

  std::shared_ptr<LoadedProgram> program;
  // What faults call the host's data.
  std::vector<Symbol> host_buffers;
  // If set, the supervisor gets this in place of a launch's first argument.
  std::optional<Word> own_argument;
  Tile tile;
};

// The tiles must share one program.
std::unique_ptr<Machine> make_machine(std::vector<std::shared_ptr<LoadedTile>> tiles);

}  // namespace tilevm::ipu
