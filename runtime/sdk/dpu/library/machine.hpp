#pragma once

// The machine of a host's process: what TILEVM_OPTIONS asks for, and what its programs were built for.

#include <memory>

#include "tilevm/isa/dpu/chip.hpp"
#include "tilevm/isa/image.hpp"

namespace tilevm::dpu::sdk {

// The chip of DPUs that have no program yet: the shipped one of this name, or else the default, with the
// changes that are asked for. Throws Error.
const Chip& requested_chip(std::string_view name = {});

// Makes an image ready to run on that machine. Throws Error.
std::shared_ptr<const Image> image_to_run(std::shared_ptr<const Image> image);

// These two follow the chips that the functions above have given out. The costs are those of the latest.
const HostLinkCosts& host_link_costs();
std::uint32_t largest_size_of(Space space);

}  // namespace tilevm::dpu::sdk
