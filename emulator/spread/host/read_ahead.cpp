#include "tilevm/emulator/spread/host/read_ahead.hpp"

#include <algorithm>

#include "tilevm/emulator/spread/host/connection.hpp"

namespace tilevm::spread {
namespace {

constexpr std::size_t most_blocks = 16;
constexpr std::uint32_t read_ahead_growth = 8;

}  // namespace

ReadAhead::Block& ReadAhead::block_for(Extent extent) {
  const auto found = std::ranges::find(blocks_, extent, &Block::extent);
  if (found != blocks_.end())
    blocks_.splice(blocks_.begin(), blocks_, found);
  else
    blocks_.push_front({extent});
  if (blocks_.size() > most_blocks) blocks_.pop_back();
  return blocks_.front();
}

void ReadAhead::read(std::uint32_t core, Space space, std::uint32_t address, std::span<std::uint8_t> out,
                     const Fetch& fetch) {
  if (out.empty() || out.size() > largest_piece / 2)
    return for_each_piece(address, out, [&](std::uint32_t at, std::span<std::uint8_t> piece) {
      std::ranges::copy(fetch(core, 1, {space, at, static_cast<std::uint32_t>(piece.size())}), piece.begin());
    });

  Block& block = block_for({space, address, static_cast<std::uint32_t>(out.size())});
  if (!block.holds(core)) {
    const bool goes_on = block.asked != 0 && core >= block.end() && core - block.end() <= block.asked;
    const std::uint32_t most = largest_piece / out.size();
    block.asked = goes_on ? std::min(block.asked * read_ahead_growth, most) : 1;
    block.bytes = fetch(core, block.asked, block.extent);
    block.first = core;
  }
  std::copy_n(block.bytes_of(core), out.size(), out.begin());
}

void ReadAhead::note_write(std::uint32_t core, Space space, std::uint32_t address, ByteView data) {
  for (Block& block : blocks_) {
    const Extent& held = block.extent;
    const std::uint64_t begin = std::max(address, held.address);
    const std::uint64_t end = std::min<std::uint64_t>(address + data.size(), held.address + held.size);
    if (held.space == space && block.holds(core) && begin < end)
      std::copy_n(&data[begin - address], end - begin, block.bytes_of(core) + (begin - held.address));
  }
}

}  // namespace tilevm::spread
