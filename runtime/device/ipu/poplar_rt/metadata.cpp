// The vertex behind setMetadataTensor.

#include <poplar/Vertex.hpp>

namespace poplar_rt {

struct SetMetadata : poplar::Vertex {
  poplar::Input<signed char> scale;
  poplar::Output<unsigned char> metadata;
  // The metadata of this format at a scale of 0.
  unsigned char format;

  void compute() { *metadata = format | (*scale & 0x3f); }
};

}  // namespace poplar_rt
