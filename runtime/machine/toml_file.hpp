#pragma once

// Reading TOML, for a machine's description and for run.toml.

#include <toml++/toml.h>

#include "tilevm/support/diagnostic.hpp"

namespace tilevm {

// Throws Error.
toml::table read_toml(const std::string& path);

SourceLocation place_of(const toml::source_region& region);
inline SourceLocation place_of(const toml::node& node) { return place_of(node.source()); }

}  // namespace tilevm
