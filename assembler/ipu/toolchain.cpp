#include "tilevm/assembler/ipu/toolchain.hpp"

#include "tilevm/assembler/ipu/dialect.hpp"
#include "tilevm/assembler/ipu/runtime.hpp"
#include "tilevm/isa/ipu/chip.hpp"
#include "tilevm/support/platform/installation.hpp"

namespace tilevm::ipu {
namespace {

class IpuToolchain final : public Toolchain {
 public:
  std::unique_ptr<Dialect> make_dialect(const tilevm::Chip& chip) const override {
    return ipu::make_dialect(chip);
  }

  BuildOptions with_defaults(BuildOptions options) const override {
    const Chip& chip = as_ipu(*options.chip);
    options.definitions.insert(options.definitions.begin(),
                               {{"__IPU__", "1"},
                                {"__IPU_ARCH_VERSION__", std::to_string(static_cast<int>(chip.generation))},
                                {"__IPU_WORKERS__", std::to_string(chip.workers)}});
    options.include_folders.push_back(shared_path("device/ipu"));
    return options;
  }

  // A tile's memory has two regions, and code lies in region 0. Data goes to region 1, where it cannot
  // conflict with an instruction fetch and every kind of load works.
  LinkScript link_script(const BuildOptions& options, Diagnostics& warnings) const override {
    const Chip& chip = as_ipu(*options.chip);
    return {.sections = {{.name = ".text",
                          .takes_rest = SectionClass::code,
                          .lowest_address = chip.region0,
                          .limit = chip.region1,
                          .alignment = bundle_bytes},
                         {.name = ".region0",
                          .inputs = {".region0", ".region0.*"},
                          .limit = chip.region1,
                          .alignment = bank_bytes},
                         {.name = ".data",
                          .takes_rest = SectionClass::data,
                          .lowest_address = chip.region1,
                          .limit = chip.stacks()},
                         {.name = ".bss",
                          .takes_rest = SectionClass::zeros,
                          .lowest_address = chip.region1,
                          .limit = chip.stacks()}},
            .entry = "_start",
            // Without an entry the image is a library, and any of its codelets may be launched.
            .keep_globals = options.entry.empty(),
            .libraries = {runtime_library(chip, warnings)}};
  }
};

}  // namespace

const Toolchain& toolchain() {
  static constexpr IpuToolchain instance;
  return instance;
}

}  // namespace tilevm::ipu
