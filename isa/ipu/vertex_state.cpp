#include "tilevm/isa/ipu/vertex_state.hpp"

#include <algorithm>
#include <bit>

#include "tilevm/support/diagnostic.hpp"

namespace tilevm::ipu {
namespace {

// A short span has its count above an address of 20 bits.
constexpr unsigned short_span_address_bits = 20;
constexpr std::uint32_t most_in_short_span = (1U << 11) - 1;
// A word of a list's table has a count above an offset, which spans this many bits of address. The number of
// vectors is split between the top bytes of the field's two words.
constexpr unsigned list_address_bits = 21;
constexpr unsigned top_byte = 24;
constexpr std::uint32_t most_in_list = UINT16_MAX;

// Offsets count in units of the vectors' alignment.
unsigned list_offset_bits(const VertexField& field) {
  return list_address_bits - std::countr_zero(field.alignment);
}

Bytes words(std::initializer_list<std::uint32_t> values) {
  Bytes bytes;
  for (const std::uint32_t value : values) append_record(bytes, value);
  return bytes;
}

Bytes scaled_pointer(Layout layout, std::uint32_t address, std::uint32_t origin, std::uint32_t unit) {
  const std::uint32_t scaled = (address - origin) / unit;
  if (address % unit != 0 || scaled > UINT16_MAX)
    fail({}, "the layout {} cannot hold the address {:#x}", name_of(layout), address);
  Bytes bytes;
  append_record(bytes, static_cast<std::uint16_t>(scaled));
  return bytes;
}

void require_count(Layout layout, std::uint64_t count, std::uint32_t most, std::string_view what) {
  if (count > most) fail({}, "the layout {} holds at most {} {}, not {}", name_of(layout), most, what, count);
}

}  // namespace

std::uint32_t most_elements(Layout layout, const VertexField& field) {
  switch (layout) {
    case Layout::in_place: return field.size / field.element_bytes;
    case Layout::element: return 1;
    case Layout::short_span: return most_in_short_span;
    case Layout::delta_list: return UINT32_MAX >> list_offset_bits(field);
    default: return UINT32_MAX;
  }
}

Bytes encode_reference(const Chip& chip, Layout layout, Elements elements) {
  switch (layout) {
    case Layout::element:
    case Layout::one_pointer: return words({elements.address});
    case Layout::span: return words({elements.address, elements.count});
    case Layout::short_span:
      require_count(layout, elements.count, most_in_short_span, "elements");
      if (elements.address >> short_span_address_bits != 0)
        fail({}, "the layout {} cannot hold the address {:#x}", name_of(layout), elements.address);
      return words({elements.address | elements.count << short_span_address_bits});
    case Layout::scaled_pointer32: return scaled_pointer(layout, elements.address, chip.region0, 4);
    case Layout::scaled_pointer64: return scaled_pointer(layout, elements.address, 0, 8);
    case Layout::scaled_pointer128: return scaled_pointer(layout, elements.address, 0, 16);
    case Layout::in_place:
    case Layout::delta_list: break;
  }
  fail({}, "{} is not a reference to one vector", name_of(layout));
}

EncodedList encode_list(const VertexField& field, std::span<const Elements> vectors,
                        std::uint32_t table_address) {
  const Layout layout = Layout::delta_list;
  require_count(layout, vectors.size(), most_in_list, "vectors");
  const std::uint32_t base = vectors.empty() ? 0 : std::ranges::min(vectors, {}, &Elements::address).address;
  const auto count = static_cast<std::uint32_t>(vectors.size());
  EncodedList list{words({base | (count >> 8) << top_byte, table_address | count << top_byte})};
  const unsigned offset_bits = list_offset_bits(field);
  for (const Elements& vector : vectors) {
    require_count(layout, vector.count, most_elements(layout, field), "elements in a vector");
    const std::uint32_t offset = (vector.address - base) / field.alignment;
    if (vector.address % field.alignment != 0 || offset >> offset_bits != 0)
      fail({}, "the layout {} cannot hold the address {:#x}", name_of(layout), vector.address);
    append_record(list.table, offset | vector.count << offset_bits);
  }
  return list;
}

}  // namespace tilevm::ipu
