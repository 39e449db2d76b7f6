#include "tilevm/emulator/wse/regions/regions.hpp"

namespace tilevm::wse {

Regions::Regions(Peers* peers, std::uint32_t height)
    : peers_(peers),
      number_(peers != nullptr ? peers->number() : host),
      count_(peers != nullptr ? peers->count() : 1),
      height_(height),
      bands_(std::min(count_, height)),
      own_rows_(rows_of(number_)) {}

Rows Regions::rows_of(std::uint32_t process) const {
  if (process >= bands_) return {height_, height_};
  return {process * height_ / bands_, (process + 1) * height_ / bands_};
}

std::uint32_t Regions::owner_of_row(std::uint32_t y) const { return ((y + 1) * bands_ - 1) / height_; }

}  // namespace tilevm::wse
