#pragma once

// A .gp file, which popc writes: the objects of some sources, each built for one generation of the IPU. The
// linker takes such a file like a library. docs/formats.md describes it.

#include "tilevm/isa/ipu/chip.hpp"
#include "tilevm/isa/ipu/vertex.hpp"

namespace tilevm::ipu {

struct CodeletObject {
  // The source's name, for messages.
  std::string source;
  Generation generation = Generation::mk2;
  // A relocatable ELF file. It points into the bytes that were read.
  ByteView contents;
};

// Poplar's name for a generation: "ipu1", "ipu2" or "ipu21".
std::string architecture_of(Generation generation);

// The first of the IPU's chips that one of the objects is for, or else the default chip.
const Chip* first_chip_for(std::span<const CodeletObject> objects);

Bytes write_codelet_file(std::span<const CodeletObject> objects);

// These throw Error, naming `file`.
std::vector<CodeletObject> read_codelet_file(ByteView bytes, const std::string& file);
// The objects for one chip. It is an error if the file has only others.
std::vector<CodeletObject> read_codelet_file(ByteView bytes, const std::string& file, const Chip& chip);
// The classes that those objects describe. One that several sources instantiate appears once for each.
std::vector<Vertex> vertices_in(ByteView bytes, const std::string& file, const Chip& chip);

}  // namespace tilevm::ipu
