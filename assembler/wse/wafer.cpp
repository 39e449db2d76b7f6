#include "tilevm/assembler/wse/wafer.hpp"

#include "tilevm/assembler/link/linker.hpp"
#include "tilevm/assembler/mc/assemble.hpp"
#include "tilevm/assembler/wse/toolchain.hpp"
#include "tilevm/assembler/wse/wafer_parser.hpp"
#include "tilevm/isa/wse/memory_use.hpp"

namespace tilevm::wse {
namespace {

// Checks that a program fits a real PE. The vendor's code may be shorter than ours, but hardly by half, so
// only a program that would not fit with half its code is an error.
void check_room(const MemoryUse& use, std::uint32_t memory_size, const AssemblyText& source,
                Diagnostics& warnings) {
  if (use.total() <= memory_size) return;
  const std::string parts =
      fmt::format("{} bytes of data{} and about {} of code", use.data,
                  use.memcpy == 0 ? "" : fmt::format(", {} for memcpy", use.memcpy), use.code);
  if (use.total() - use.code / 2 > memory_size)
    fail({source.name}, "{} do not fit the {} bytes of a PE", parts, memory_size);
  warnings.push_back(
      Diagnostic::warning({source.name}, "{} may not fit the {} bytes of a real PE", parts, memory_size));
}

}  // namespace

Image assemble_wafer(const AssemblyText& source, const BuildOptions& options, Diagnostics& warnings) {
  const WaferSource wafer = parse_wafer(source, as_wse(*options.chip));
  Image image{options.chip};
  if (wafer.layout) image.layout = encode(*wafer.layout);

  BuildOptions linking = options;
  linking.kept_symbols.emplace_back(setup_symbol);
  const LinkScript script = toolchain().link_script(linking, warnings);
  // Only the first warning of a nearly full PE is shown, and stands for all the programs.
  Diagnostics crowded;
  for (const AssemblyText& text : wafer.programs) {
    const ObjectFile object =
        mc::assemble(text, *options.chip, toolchain().make_dialect(*options.chip), warnings);
    image.programs.push_back(link({&object, 1}, script, linking, warnings));
    const Chip& chip = as_wse(*options.chip);
    check_room(memory_use(image.programs.back(), chip), chip.memory_size, text, crowded);
  }
  if (!crowded.empty()) warnings.push_back(crowded.front());
  return image;
}

}  // namespace tilevm::wse
