#pragma once

// The bytes with which a vertex's field refers to elements in a tile's memory, in each of Poplar's layouts.
// These are the host's side of the classes in runtime/device/ipu/poplar.

#include "tilevm/isa/ipu/chip.hpp"
#include "tilevm/isa/ipu/vertex.hpp"

namespace tilevm::ipu {

// Elements that lie one after another.
struct Elements {
  std::uint32_t address = 0;
  std::uint32_t count = 0;
};

// How many elements a reference in this layout can count. A list's limit is that of each of its vectors.
std::uint32_t most_elements(Layout layout, const VertexField& field);

// The functions below throw Error for an address or a count that the layout cannot hold.

// A reference in any layout but `in_place` and `delta_list`. A table of references has no gaps between them.
Bytes encode_reference(const Chip& chip, Layout layout, Elements elements);

struct EncodedList {
  // What the field holds.
  Bytes field;
  // What must lie at the table's address, which is a multiple of 4: a word for each vector.
  Bytes table;
};

EncodedList encode_list(const VertexField& field, std::span<const Elements> vectors,
                        std::uint32_t table_address);

}  // namespace tilevm::ipu
