#pragma once

#include <string>

#include "tilevm/support/bytes.hpp"

namespace tilevm {

// A relocatable ELF file, or an `ar` archive of them.
struct ObjectFile {
  std::string name;
  Bytes contents;
  // Whether it is linked only if it defines a name that is needed, as the members of an archive are.
  bool is_lazy = false;
};

}  // namespace tilevm
