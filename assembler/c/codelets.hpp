#pragma once

// The front end for the IPU's C++, which also takes C from a file whose name ends in .c. Both functions
// expect options with the target's defaults, and throw Error.

#include <string>

#include "tilevm/assembler/options.hpp"
#include "tilevm/support/diagnostic.hpp"

namespace tilevm {

// Gives assembly text with an entry for each vertex class, and a description of the classes.
std::string compile_codelets(const std::string& path, const BuildOptions& options, Diagnostics& warnings);

// Does what -E, -M or -MM among the flags asks for, writing to the file after their -o or to standard output.
void preprocess_codelets(const std::string& path, const BuildOptions& options, Diagnostics& warnings);

}  // namespace tilevm
