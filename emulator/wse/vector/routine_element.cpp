#include "tilevm/emulator/wse/vector/routine_element.hpp"

namespace tilevm::wse {
namespace {

// A function for each VectorFunction is far quicker to enter than one that holds them all.
template <VectorFunction function>
Word compute_element_of(const Pe& pe, Word first, Word second, Word& factor) {
  const Word result = compute(function, pe.half_format(), first, second, factor);
  if (function == VectorFunction::addc16) factor = result >> 16;
  return shape_of(function).dest == 2 ? result & 0xffff : result;
}

constexpr auto element_functions = []<std::size_t... number>(std::index_sequence<number...>) {
  return std::array{&compute_element_of<static_cast<VectorFunction>(number)>...};
}(std::make_index_sequence<vector_shapes.size()>{});

}  // namespace

Word compute_routine_element(VectorFunction function, const Pe& pe, Word first, Word second, Word& factor) {
  return element_functions[static_cast<std::size_t>(function)](pe, first, second, factor);
}

}  // namespace tilevm::wse
