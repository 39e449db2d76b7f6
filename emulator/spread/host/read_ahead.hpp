#pragma once

// Hosts read the same variable from one core after another, and a message for each would cost far more than
// the reading. So while reads follow that pattern, each fetches the variable from ever more of the next
// cores.

#include <list>

#include "tilevm/emulator/spread/protocol/calls.hpp"

namespace tilevm::spread {

class ReadAhead {
 public:
  // Gives the extent's bytes from `first` and from up to count - 1 of the cores after it.
  using Fetch = std::function<Bytes(std::uint32_t first, std::uint32_t count, Extent extent)>;

  void read(std::uint32_t core, Space space, std::uint32_t address, std::span<std::uint8_t> out,
            const Fetch& fetch);
  // Keeps what has been fetched up to date with the host's own writes.
  void note_write(std::uint32_t core, Space space, std::uint32_t address, ByteView data);
  // Call this whenever anything else may change the memory.
  void forget() { blocks_.clear(); }

 private:
  struct Block {
    std::uint32_t end() const { return first + bytes.size() / extent.size; }
    bool holds(std::uint32_t core) const { return core >= first && core < end(); }
    std::uint8_t* bytes_of(std::uint32_t core) { return &bytes[std::size_t{core - first} * extent.size]; }

    Extent extent;
    std::uint32_t first = 0;
    // How many cores were asked for, or 0 in a new block.
    std::uint32_t asked = 0;
    Bytes bytes;
  };

  Block& block_for(Extent extent);

  // One for each of the extents that were read last, the latest first.
  std::list<Block> blocks_;
};

}  // namespace tilevm::spread
