#pragma once

// The proxy of a wafer. Each process holds a region of whole rows, and the regions exchange their wavelets
// among themselves.

#include "tilevm/emulator/wse/wafer.hpp"

namespace tilevm::spread {

// As wse::make_wafer.
std::unique_ptr<wse::Wafer> make_wafer_proxy(std::shared_ptr<const Image> image);

}  // namespace tilevm::spread
