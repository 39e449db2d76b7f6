#pragma once

// The back end for the IPU's C++: an LLVM target of its own, since a tile has two register files, two pipes
// and a stack that grows down. ../codegen.cpp runs it.

#include <cstdint>
#include <memory>
#include <string_view>

namespace llvm {
class Module;
class PassBuilder;
class TargetMachine;
class TargetOptions;
enum class CodeGenOptLevel;
}  // namespace llvm

namespace tilevm::codegen::ipu {

inline constexpr std::string_view triple = "tile-unknown-ipu-elf";
inline constexpr std::string_view data_layout = "e-m:e-p:32:32-i64:64-v128:64-v256:64-v512:64-a:0:32-n32-S64";

// Attributes of functions. A function with the first runs on the supervisor, which has no floats. One with
// the second is where a worker starts: it sets up the stack, and its result is the worker's exit status.
inline constexpr const char* supervisor_attribute = "supervisor";
inline constexpr const char* worker_entry_attribute = "worker-entry";

// `most_repeats` is the greatest count that the chip's `rpt` takes.
std::unique_ptr<llvm::TargetMachine> make_machine(const llvm::TargetOptions& options,
                                                  llvm::CodeGenOptLevel level, std::uint32_t most_repeats);

// Gives the supervisor its own copy of each function that it calls.
void prepare_for_optimiser(llvm::Module& module);

// Keeps the optimiser from running an operation on floats where the source does not.
void register_passes(llvm::PassBuilder& builder);

// Refuses what a tile cannot do, and rewrites what instruction selection cannot take.
void prepare_for_selection(llvm::Module& module);

}  // namespace tilevm::codegen::ipu
