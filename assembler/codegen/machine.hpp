#pragma once

// The entry to our LLVM back end, which the C and CSL compilers share.

#include <memory>
#include <string_view>

namespace llvm {

class TargetMachine;
class TargetOptions;
enum class CodeGenOptLevel;

// What our assembler and linker need of any back end.
TargetOptions target_options();

// The triple and the data layout are among those in abi.hpp.
std::unique_ptr<TargetMachine> make_tile_machine(std::string_view triple, std::string_view data_layout,
                                                 CodeGenOptLevel level);

}  // namespace llvm
