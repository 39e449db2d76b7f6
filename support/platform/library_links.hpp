#pragma once

// What ties a shared library to the rest of a process.

#include <string>
#include <vector>

#include "tilevm/support/bytes.hpp"

namespace tilevm {

struct LibraryLinks {
  std::vector<std::string> needed_libraries;
  // Symbols, as the linker spells them.
  std::vector<std::string> imports;
  // GCC's inline variables, of which a process has only one for each name, however its libraries are loaded.
  std::vector<std::string> unique_variables;
};

// `file` must be a library that this kind of computer can load.
LibraryLinks links_of_library(ByteView file);

}  // namespace tilevm
