#include "tilevm/emulator/wse/state/checks.hpp"

#include <cstdlib>

namespace tilevm::wse {

Elements Elements::walk(int address, int size, int step, std::uint32_t count) {
  const int reach = step == 0 ? 0 : step * static_cast<int>(count - 1);
  const int first = address + std::min(reach, 0);
  if (reach == 0 || std::abs(step) <= size) return of({first, first + std::abs(reach) + size});
  return {first, size, std::abs(step), static_cast<int>(count)};
}

std::optional<int> Elements::first_byte_shared_with(Elements other) const {
  if (!span().overlaps(other.span())) return std::nullopt;
  if (count > other.count) return other.first_byte_shared_with(*this);
  for (int index = 0, begin = first; index < count; ++index, begin += step) {
    // The first of the others that ends after this one begins.
    const int next =
        begin < other.first + other.size ? 0 : (begin - other.first - other.size) / other.step + 1;
    const int other_begin = other.first + next * other.step;
    if (next < other.count && other_begin < begin + size) return std::max(begin, other_begin);
  }
  return std::nullopt;
}

bool Elements::extend_by(Elements next) {
  const Span own = span();
  const Span added = next.span();
  if (next.count != 1) return next == *this;
  if (count == 1 && added.begin <= own.end && own.begin <= added.end) {
    *this = of({std::min(own.begin, added.begin), std::max(own.end, added.end)});
    return true;
  }
  if (next.size != size || (count == 1 ? next.first < first : next.first != first + count * step))
    return false;
  step = (next.first - first) / count;
  ++count;
  return true;
}

void PeChecks::set_written(Span offsets, bool is_now_written, Arena& arena) {
  if (offsets.end <= 0) return;
  stack_written.grow_to((offsets.end + 7) / 8, arena);
  for (int offset = std::max(offsets.begin, 0); offset < offsets.end; ++offset) {
    std::uint8_t& bits = stack_written[offset / 8];
    bits = (bits & ~(1 << offset % 8)) | (is_now_written ? 1 << offset % 8 : 0);
  }
}

}  // namespace tilevm::wse
