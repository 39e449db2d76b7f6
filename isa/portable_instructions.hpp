#pragma once

// What another process needs in order to use the same custom instructions: their plug-ins, and numbers for
// their forms that do not depend on what else each process has loaded.

#include "tilevm/isa/chip.hpp"

namespace tilevm {

// A plug-in as a host loaded it. What it defines may depend on the host's folder and environment.
struct PluginSource {
  std::string path;
  // Of the file's contents.
  std::uint64_t hash = 0;
  std::string working_folder;
  // Each entry is NAME=VALUE.
  std::vector<std::string> environment;
  // A random number that tells this loading from any other, since files that the plug-in reads may change.
  std::uint64_t identity = 0;
};

// An instruction keeps the first source that is noted for it.
void note_plugin(const CustomInstruction& instruction, const PluginSource& source);
// Throws Error for an instruction that no plug-in has defined.
const PluginSource& plugin_of(const CustomInstruction& instruction);

// A *portable* form counts the custom instructions in the order of the chip's list. Other forms are the same
// everywhere. Throws Error for a custom instruction that the chip lacks.
std::uint16_t portable_form(std::uint16_t form, const Chip& chip);
std::uint16_t local_form(std::uint16_t portable, const Chip& chip);

}  // namespace tilevm
