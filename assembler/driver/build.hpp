#pragma once

// The driver, which runs the stages of a build in order. A file's ending picks its first stage: .S is
// assembly for the C preprocessor, .s plain assembly, .cpp IPU C++, .c DPU C, .csl a CSL layout, and .o, .a
// and .gp are objects. Each function throws Error for errors and appends its warnings.

#include <span>
#include <string>

#include "tilevm/assembler/assembly_text.hpp"
#include "tilevm/assembler/object_file.hpp"
#include "tilevm/assembler/options.hpp"
#include "tilevm/isa/image.hpp"
#include "tilevm/support/diagnostic.hpp"

namespace tilevm {

std::string build_assembly(const std::string& path, const BuildOptions& options, Diagnostics& warnings);
ObjectFile build_object(const std::string& path, const BuildOptions& options, Diagnostics& warnings);
Image build_image(std::span<const std::string> paths, const BuildOptions& options, Diagnostics& warnings);

// Assembles in the target's dialect.
ObjectFile assemble(const AssemblyText& source, const Chip& chip, Diagnostics& warnings);

// Links with the target's memory map and libraries.
Program link_program(std::span<const ObjectFile> objects, const BuildOptions& options, Diagnostics& warnings);

}  // namespace tilevm
