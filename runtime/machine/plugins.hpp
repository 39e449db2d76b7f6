#pragma once

// Loading plug-ins (docs/custom-instructions.md). A plug-in stays loaded for as long as the process lasts,
// and loading the same file again gives the same definitions. These throw Error.

#include "tilevm/isa/custom_instruction.hpp"
#include "tilevm/isa/portable_instructions.hpp"
#include "tilevm/support/bytes.hpp"

namespace tilevm {

// Loads a plug-in of either language, and defines its instructions for a target.
std::vector<const CustomInstruction*> load_plugin(Target target, const std::string& path);
// The same in a process of `tilevm mpi`, for a host that has loaded the plug-in in its own.
std::vector<const CustomInstruction*> load_hosts_plugin(Target target, const PluginSource& source);

std::vector<CustomDefinition> load_native_plugin(const std::string& path);
std::vector<CustomDefinition> load_python_plugin(const std::string& path);
// Runs the plug-in in that host's folder and environment.
std::vector<CustomDefinition> load_python_plugin(const PluginSource& source);
// `contents` are the file's.
std::vector<CustomDefinition> load_served_native_plugin(const PluginSource& source, ByteView contents);

// The command that makes a plug-in of a C++ source.
std::string how_to_compile_plugin(const std::string& source);

}  // namespace tilevm
