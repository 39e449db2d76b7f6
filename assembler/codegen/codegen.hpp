#pragma once

// The code generator: LLVM back ends, which turn IR into assembly text. One serves the DPU and the wafer, and
// ipu/ has the other. A program's cycles depend on its code, so the aim is code like that of the vendor's
// compiler, and not the fastest code. UPMEM's compiler is built on clang 12, which many comments in this
// folder compare with.

#include <span>
#include <string>

#include "tilevm/isa/chip.hpp"
#include "tilevm/support/diagnostic.hpp"

namespace llvm {
class Module;
}

namespace tilevm::codegen {

enum class Optimisation : std::uint8_t { o0, o1, o2, o3, size };

// Gives a module the chip's triple and data layout.
void target_module(llvm::Module& module, const Chip& chip);

// Stops the optimiser from removing or reshaping these functions and variables, where the module has them.
void keep_symbols(llvm::Module& module, std::span<const std::string> names);

// Optimises the module and generates its assembly text. Machine-specific instructions reach it as inline
// assembly. Modules in separate contexts may be generated on separate threads. Throws Error.
std::string generate_assembly(llvm::Module& module, const Chip& chip, Optimisation level,
                              Diagnostics& warnings);

}  // namespace tilevm::codegen
