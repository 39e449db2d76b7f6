#pragma once

// Tells the sources of the device libraries from the user's, by the folder that they came from.

#include <optional>
#include <string>

namespace tilevm {

// A library file's name within its library, such as "collectives_2d/pe.csl", or nothing for a user's file.
// `file` is a path from line information, which may name an installation that has moved or is gone.
std::optional<std::string> name_in_library(const std::string& file);

}  // namespace tilevm
