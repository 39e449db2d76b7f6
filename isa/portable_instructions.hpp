#pragma once

// What another process needs in order to use the same custom instructions: their plug-ins, and numbers for
// their forms that do not depend on what else each process has loaded.

#include "tilevm/isa/chip.hpp"

namespace tilevm {

void note_plugin_file(const CustomInstruction& instruction, const std::string& path);
// Throws Error for an instruction that no plug-in has defined.
std::string plugin_file_of(const CustomInstruction& instruction);

// A *portable* form counts the custom instructions in the order of the chip's list. Other forms are the same
// everywhere. Throws Error for a custom instruction that the chip lacks.
std::uint16_t portable_form(std::uint16_t form, const Chip& chip);
std::uint16_t local_form(std::uint16_t portable, const Chip& chip);

}  // namespace tilevm
