#pragma once

// A compiled graph, which no longer depends on the Graph that it came from.

#include <iosfwd>
#include <memory>
#include <poplar/OptionFlags.hpp>

namespace poplar {

class Executable {
 public:
  Executable() = default;

  void serialize(std::ostream&) const { throwNotImplemented("Executable::serialize"); }
  static Executable deserialize(std::istream&) { throwNotImplemented("Executable::deserialize"); }

  // For the library.
  std::shared_ptr<const core::CompiledGraph> compiled;
  OptionFlags options;
};

}  // namespace poplar
