#pragma once

// Loading plug-ins (docs/custom-instructions.md). A plug-in stays loaded for as long as the process lasts,
// and loading the same file again gives the same definitions. These throw Error.

#include "tilevm/isa/custom_instruction.hpp"

namespace tilevm {

std::vector<CustomDefinition> load_native_plugin(const std::string& path);
std::vector<CustomDefinition> load_python_plugin(const std::string& path);

// The command that makes a plug-in of a C++ source.
std::string how_to_compile_plugin(const std::string& source);

}  // namespace tilevm
