#include "tilevm/assembler/dpu/toolchain.hpp"

#include <algorithm>

#include "tilevm/assembler/dpu/dialect.hpp"
#include "tilevm/assembler/dpu/link_script.hpp"
#include "tilevm/isa/dpu/chip.hpp"
#include "tilevm/support/platform/installation.hpp"

namespace tilevm::dpu {
namespace {

class DpuToolchain final : public Toolchain {
 public:
  std::unique_ptr<Dialect> make_dialect(const tilevm::Chip& chip) const override {
    return dpu::make_dialect(chip);
  }

  BuildOptions with_defaults(BuildOptions options) const override {
    const auto predefine = [&](const std::string& name, const std::string& value) {
      if (std::ranges::find(options.definitions, name, &Definition::name) == options.definitions.end())
        options.definitions.push_back({name, value});
    };
    predefine("__DPU__", "1");
    predefine("NR_TASKLETS", "1");
    predefine(options.chip->name == "v1B" ? "__dpu_v1B__" : "__dpu_v1A__", "1");
    predefine("__DPU_NR_THREADS__", std::to_string(as_dpu(*options.chip).tasklets));
    options.include_folders.push_back(shared_path("device/dpu/include"));
    options.include_folders.push_back(shared_path("lib/dpu/include"));
    return options;
  }

  LinkScript link_script(const BuildOptions& options, Diagnostics& warnings) const override {
    return dpu::link_script(options, warnings);
  }
};

}  // namespace

const Toolchain& toolchain() {
  static constexpr DpuToolchain instance;
  return instance;
}

}  // namespace tilevm::dpu
