// The one program that links LLVM. It acts as the command whose name it was started by, or as the one that
// `--as NAME` names. That form is for the wheel, which cannot hold links.

#include <filesystem>
#include <string_view>

#include "tilevm/support/platform/installation.hpp"
#include "tilevm/tools/compilers/assembler_command.hpp"
#include "tilevm/tools/dpu/clang.hpp"
#include "tilevm/tools/ipu/popc.hpp"
#include "tilevm/tools/wse/cslc.hpp"

namespace {

using Main = int (*)(int, char**);

Main command_named(const std::filesystem::path& name) {
  if (name == "tilevm-asm") return tilevm::assembler_main;
  if (name == "popc") return tilevm::ipu::popc_main;
  if (name == "cslc") return tilevm::csl::cslc_main;
  if (name == "dpu-upmem-dpurte-clang" || name == "dpu-clang") return tilevm::dpu::clang_main;
  return nullptr;
}

// A user's own link may have any name, so links are followed until one has the name of a command.
Main command_at(std::filesystem::path path) {
  for (std::error_code no_link; !no_link; path = path.parent_path() / read_symlink(path, no_link))
    if (const Main command = command_named(path.filename())) return command;
  return tilevm::assembler_main;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc > 2 && std::string_view(argv[1]) == "--as")
    if (const Main command = command_named(argv[2])) return command(argc - 2, argv + 2);
  return command_at(tilevm::path_started_by())(argc, argv);
}
