#include "tilevm/runtime/sdk/wse/host.hpp"

#include <algorithm>

#include "tilevm/emulator/spread.hpp"
#include "tilevm/emulator/spread/host/wafer.hpp"
#include "tilevm/runtime/machine/fit.hpp"
#include "tilevm/support/files.hpp"

namespace tilevm::wse {
namespace {

std::size_t count_of(const Range& range) { return (range.last - range.first) / range.step + 1; }

}  // namespace

std::shared_ptr<const Image> load_image(const std::string& path) {
  auto image = std::make_shared<const Image>(read_image(read_file(path), path));
  if (image->chip->target != Target::wse)
    fail({path}, "this image is for {}, not for a wafer", image->chip->name);
  return image;
}

Host::Host(const std::string& image_path, const std::string& log_path)
    : image_(fit_to_machine(load_image(image_path), machine_in_environment())),
      wafer_(spread::is_active() ? spread::make_wafer_proxy(image_) : make_wafer(image_)),
      monitor_(run_options_from_environment()),
      log_(log_path) {
  if (!log_) fail({log_path}, "cannot write the log of what the PEs print");
}

std::uint32_t Host::core_at(std::uint32_t x, std::uint32_t y) const {
  const Layout& layout = wafer_->layout();
  if (x >= layout.width || y >= layout.height)
    fail({}, "PE ({}, {}) is outside the program's {} x {} rectangle", x, y, layout.width, layout.height);
  return y * layout.width + x;
}

std::optional<std::uint32_t> Host::size_of(std::uint32_t x, std::uint32_t y, const std::string& name) const {
  const std::optional<Placement> place = wafer_->locate(core_at(x, y), name);
  return place ? std::optional(place->size) : std::nullopt;
}

// Calls `visit` for each PE with its variable and its share of the host's `total` bytes. Returns the size of
// the smallest variable.
std::uint32_t Host::visit_shares(const Region& region, const std::string& name, std::size_t total,
                                 const auto& visit) const {
  const std::size_t share = total / (count_of(region.x) * count_of(region.y));
  std::size_t offset = 0;
  std::uint32_t smallest = UINT32_MAX;
  region.for_each([&](std::uint32_t x, std::uint32_t y) {
    const std::uint32_t core = core_at(x, y);
    const std::optional<Placement> place = wafer_->locate(core, name);
    if (!place) fail({}, "PE ({}, {}) does not export '{}'", x, y, name);
    smallest = std::min(smallest, place->size);
    visit(core, *place, offset, share);
    offset += share;
  });
  return smallest;
}

std::uint32_t Host::write(const Region& region, const std::string& name, ByteView data) {
  return visit_shares(region, name, data.size(),
                      [&](auto core, const Placement& place, auto offset, auto share) {
                        wafer_->write(core, place.space, place.address, data.subspan(offset, share));
                      });
}

std::uint32_t Host::read(const Region& region, const std::string& name, std::span<std::uint8_t> data) const {
  return visit_shares(region, name, data.size(),
                      [&](auto core, const Placement& place, auto offset, auto share) {
                        wafer_->read(core, place.space, place.address, data.subspan(offset, share));
                      });
}

void Host::read_memory(std::uint32_t x, std::uint32_t y, std::span<std::uint8_t> memory) const {
  wafer_->read(core_at(x, y), 0, image_->chip->spaces.front().origin, memory);
}

RunResult Host::run(const Goal& goal, const std::string& label) {
  EngineOptions options = monitor_.prepare(*wafer_);
  options.print = [this, show = options.print](std::string_view line) {
    if (!monitor_.is_debuggers_copy()) log_ << '@' << wafer_->cycle() << ' ' << line << std::flush;
    if (show) show(line);
  };
  RunResult result = monitor_.run_prepared([&] { return wafer_->run(goal, options); });
  is_stalled_ = result.stalled;
  monitor_.conclude(*wafer_, result);
  monitor_.record_transfer(static_cast<double>(goal.duration) / image_->chip->clock_hz);
  if (result.statistics.instructions != 0) monitor_.record(*wafer_, label, result.statistics);
  return result;
}

}  // namespace tilevm::wse
