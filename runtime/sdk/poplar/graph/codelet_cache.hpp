#pragma once

// Compiles codelets with popc, and keeps the results from one run of a host to the next.
//
// The key of an entry is all that can affect the result: the compiler, its flags, the working folder and the
// preprocessed source, which holds every header. An entry holds its whole key, so no two sources can be
// confused. The cache is only ever a shortcut: if it is damaged or cannot be written, popc runs.

#include <string>
#include <vector>

#include "tilevm/support/bytes.hpp"

namespace tilevm::ipu::sdk {

struct CompileRequest {
  std::string source;
  std::vector<std::string> flags;
  // Whether the source's path is a temporary one, and so should be no part of the key.
  bool is_temporary = false;
  // How the machine was changed, for the key. popc learns that from TILEVM_OPTIONS.
  std::vector<std::string> changes;
};

// Returns a .gp file, and prints any warnings. Throws Error with the compiler's messages.
Bytes compile_codelets(const CompileRequest& request);

}  // namespace tilevm::ipu::sdk
