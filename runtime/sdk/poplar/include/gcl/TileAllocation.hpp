#pragma once

// gcl's choice of the tiles that talk to the host. Like the rest of gcl, it is declared but throws.

#include <poplar/Graph.hpp>

namespace gcl {

inline unsigned getMinIoTiles(const poplar::Graph&) { poplar::throwNotImplemented("gcl"); }

inline std::vector<unsigned> perIPUTiles(const poplar::Graph&, unsigned /*offset*/, unsigned /*count*/,
                                         bool /*sorted*/ = true, bool /*tilePairs*/ = true) {
  poplar::throwNotImplemented("gcl");
}

}  // namespace gcl
