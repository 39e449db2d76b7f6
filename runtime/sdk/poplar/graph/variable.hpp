#pragma once

// A variable is a flat array of elements, each of which the user maps to a tile.

#include <deque>
#include <map>
#include <poplar/Type.hpp>

#include "tilevm/support/bytes.hpp"

namespace tilevm::ipu::sdk {

struct Variable;

// Elements of a variable that are `stride` apart. The stride may be zero or negative, and is 1 for a single
// element.
struct Run {
  std::size_t at(std::size_t index) const { return begin + index * stride; }

  Variable* variable = nullptr;
  std::size_t begin = 0;
  std::size_t count = 0;
  std::ptrdiff_t stride = 1;
};

// How many of at most `count` steps of `stride` from `position` stay within [begin, end), the first included.
inline std::size_t steps_within(std::size_t position, std::ptrdiff_t stride, std::size_t begin,
                                std::size_t end, std::size_t count) {
  if (stride == 0) return count;
  return std::min(count, 1 + (stride > 0 ? (end - 1 - position) / stride : (position - begin) / -stride));
}

inline constexpr std::uint32_t no_tile = UINT32_MAX;

struct Variable {
  struct InitialValues {
    Run elements;
    Bytes values;
  };

  void map_to_tile(std::size_t begin, std::size_t end, std::uint32_t tile);
  // Calls `visit` with the parts of a run that lie on one tile, or on none, and with that tile.
  void for_each_tile(Run run, auto visit) const {
    while (run.count != 0) {
      const auto next = tiles.upper_bound(run.begin);
      const auto& [first, tile] = *std::prev(next);
      const std::size_t count =
          steps_within(run.begin, run.stride, first, next != tiles.end() ? next->first : size, run.count);
      visit(Run{run.variable, run.begin, count, run.stride}, tile);
      run.begin = run.at(count);
      run.count -= count;
    }
  }

  std::uint32_t id = 0;
  std::string name;
  poplar::Type type;
  std::vector<std::size_t> shape;
  std::size_t size = 0;
  bool is_constant = false;
  // The tile of the elements from each key up to the next. Neighbours differ.
  std::map<std::size_t, std::uint32_t> tiles{{0, no_tile}};
  // Later ones replace earlier ones. A constant has one, of all its elements.
  std::vector<InitialValues> initial;
};

// A graph's variables, by id. Its tensors keep them alive.
using Variables = std::deque<Variable>;

}  // namespace tilevm::ipu::sdk
