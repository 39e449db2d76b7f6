#include "tilevm/runtime/sdk/dpu/library/machine.hpp"

#include <atomic>

#include "tilevm/runtime/machine/fit.hpp"
#include "tilevm/runtime/sdk/dpu/library/recorder.hpp"

namespace tilevm::dpu::sdk {
namespace {

const Chip& default_chip() { return as_dpu(*chips_of(Target::dpu).front()); }

std::atomic<const Chip*> latest_chip = nullptr;
std::array<std::atomic<std::uint32_t>, atomic_space> largest_sizes{};

const Chip& given_out(const tilevm::Chip& any) {
  const Chip& chip = as_dpu(any);
  latest_chip = &chip;
  for (Space space = 0; space < atomic_space; ++space)
    for (std::uint32_t known = largest_sizes[space];
         known < chip.size_of(space) &&
         !largest_sizes[space].compare_exchange_weak(known, chip.size_of(space));)
      continue;
  return chip;
}

}  // namespace

const Chip& requested_chip(std::string_view name) {
  const MachineRequest& request = Recorder::instance().machine();
  const tilevm::Chip* chip = name.empty() ? request.named_chip() : &chip_named(name);
  return given_out(
      request.applied_to(chip != nullptr && chip->target == Target::dpu ? *chip : default_chip()));
}

std::shared_ptr<const Image> image_to_run(std::shared_ptr<const Image> image) {
  image = fit_to_machine(std::move(image), Recorder::instance().machine());
  given_out(*image->chip);
  return image;
}

const HostLinkCosts& host_link_costs() {
  const Chip* chip = latest_chip;
  return (chip != nullptr ? *chip : default_chip()).host;
}

std::uint32_t largest_size_of(Space space) { return largest_sizes[space]; }

}  // namespace tilevm::dpu::sdk
