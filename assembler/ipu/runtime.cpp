#include "tilevm/assembler/ipu/runtime.hpp"

#include <filesystem>

#include "tilevm/assembler/ipu/dialect.hpp"
#include "tilevm/assembler/mc/assemble.hpp"
#include "tilevm/isa/ipu/codelet_file.hpp"
#include "tilevm/support/files.hpp"
#include "tilevm/support/platform/installation.hpp"

namespace tilevm::ipu {

std::vector<ObjectFile> runtime_libraries(const Chip& chip, const Stacks& stacks, Diagnostics& warnings) {
  std::string text;
  const auto define = [&text](std::string_view name, std::uint32_t value) {
    text += fmt::format(".globl {0}; .set {0}, {1}\n", name, value);
  };
  define("__worker_stack_max_growth_plus_one", stacks.worker_bytes - scratch_bytes + 1);
  define("__supervisor_stack_max_growth_plus_one", stacks.supervisor_bytes - scratch_bytes + 1);
  define("__supervisor_base", chip.memory_end);
  for (const char* file : {"macros.s", "divide.s", "long.s", "memory.s", "stop.s", "stores.s"})
    text += fmt::format(".include {:?}\n", shared_path("device/ipu/lib/") + file);
  std::vector libraries{
      mc::assemble({"the IPU's run-time library", text}, chip, make_dialect(chip), warnings)};
  // Assembly needs none of the compiled part, and so can be linked before a build of tilevm has made that.
  const std::string compiled = shared_path("lib/ipu/runtime.gp");
  if (std::error_code ignored; !std::filesystem::exists(compiled, ignored)) return libraries;
  const Bytes file = read_file(compiled);
  for (const CodeletObject& object : read_codelet_file(file, compiled))
    libraries.push_back(
        {fmt::format("{}({})", compiled, object.source), {object.contents.begin(), object.contents.end()}});
  return libraries;
}

}  // namespace tilevm::ipu
