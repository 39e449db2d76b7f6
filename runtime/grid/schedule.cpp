#include "tilevm/schedule.hpp"

#include <fmt/format.h>

namespace tilevm {
namespace {

// Device code adds coordinates and block sizes in 32 bits, and may step past the edge before it tests.
constexpr std::uint64_t largest_size = 1 << 30;

std::optional<GridError> size_error(std::string_view what, const Axis& axis, std::uint64_t size) {
  if (size != 0 && size <= largest_size) return std::nullopt;
  return GridError{
      size == 0 ? GridError::Kind::zero_size : GridError::Kind::overflow,
      fmt::format("the {} of axis '{}' must be from 1 to {}, not {}", what, axis.name, largest_size, size)};
}

std::optional<GridError> domain_error(const Domain& domain) {
  if (domain.empty() || domain.size() > 3)
    return GridError{GridError::Kind::bad_axes,
                     fmt::format("a domain has 1 to 3 axes, not {}", domain.size())};
  std::int64_t points = 1;
  for (auto axis = domain.begin(); axis != domain.end(); ++axis) {
    for (auto earlier = domain.begin(); earlier != axis; ++earlier)
      if (earlier->name == axis->name)
        return GridError{GridError::Kind::bad_axes,
                         fmt::format("there are two axes called '{}'", axis->name)};
    if (auto error = size_error("extent", *axis, axis->extent)) return error;
    if (__builtin_mul_overflow(points, axis->extent, &points))
      return GridError{GridError::Kind::overflow, "the domain has 2^63 points or more"};
  }
  return std::nullopt;
}

std::uint64_t product_of(const std::vector<GridAxis>& axes, std::uint32_t GridAxis::* size) {
  std::uint64_t total = axes.empty() ? 0 : 1;
  for (const GridAxis& axis : axes) total *= axis.*size;
  return total;
}

}  // namespace

Grid::Grid(const Domain& domain, Threads threads) : error_(domain_error(domain)) {
  const std::uint64_t sizes[] = {threads.x, threads.y, threads.z};
  for (std::size_t index = 0; !error_ && index < domain.size(); ++index) {
    const Axis& axis = domain[index];
    error_ = size_error("threads", axis, sizes[index]);
    if (error_) break;
    const auto extent = static_cast<std::uint32_t>(axis.extent);
    const auto size = static_cast<std::uint32_t>(sizes[index]);
    axes_.push_back({axis.name, extent, size, (extent + size - 1) / size});
    if (threads_per_block() > largest_size)
      error_ = {GridError::Kind::overflow,
                fmt::format("a block cannot have more than {} threads", largest_size)};
  }
  if (error_) axes_.clear();
}

std::uint64_t Grid::points() const { return product_of(axes_, &GridAxis::extent); }
std::uint64_t Grid::blocks() const { return product_of(axes_, &GridAxis::blocks); }
std::uint64_t Grid::threads_per_block() const { return product_of(axes_, &GridAxis::threads); }

// Layers never see a bad domain, so they may divide by an extent.
Grid Schedule::plan(const Domain& domain) const {
  return domain_error(domain) ? Grid(domain, base_) : plan_from(0, domain);
}

Grid Schedule::plan_from(std::size_t layer, const Domain& domain) const {
  if (layer == layers_.size()) return {domain, base_};
  return layers_[layer](domain, [&] { return plan_from(layer + 1, domain); });
}

}  // namespace tilevm
