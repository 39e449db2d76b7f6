#pragma once

// Chips and images on their way to another process. An image's file would not do, since the host has already
// fitted the image to its machine, and the file holds no plug-ins.

#include <functional>

#include "tilevm/isa/image.hpp"
#include "tilevm/isa/portable_instructions.hpp"
#include "tilevm/support/packing.hpp"

namespace tilevm::spread {

// Loads a plug-in, and defines its instructions for a target. Throws Error.
using PluginLoader = std::function<std::vector<const CustomInstruction*>(Target, const PluginSource&)>;

// The code with its forms renumbered, as in isa/portable_instructions.hpp.
std::vector<Operation> portable_code(std::vector<Operation> code, const Chip& chip);
std::vector<Operation> local_code(std::vector<Operation> code, const Chip& chip);

// These throw Error.
Bytes pack_chip(const Chip& chip);
const Chip& unpack_chip(ByteView packed, const PluginLoader& load_plugin);

struct PackedImage {
  Bytes chip;
  Bytes contents;
};

PackedImage pack_image(const Chip& chip, std::span<const Program> programs, ByteView layout = {});
inline PackedImage pack_image(const Image& image) {
  return pack_image(*image.chip, image.programs, image.layout);
}
std::shared_ptr<const Image> unpack_image(const Chip& chip, ByteView contents);

}  // namespace tilevm::spread

template <>
inline constexpr std::size_t tilevm::packed_members<tilevm::Symbol> = 6;
template <>
inline constexpr std::size_t tilevm::packed_members<tilevm::spread::PackedImage> = 2;
