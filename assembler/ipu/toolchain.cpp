#include "tilevm/assembler/ipu/toolchain.hpp"

#include <algorithm>

#include "tilevm/assembler/ipu/dialect.hpp"
#include "tilevm/assembler/ipu/runtime.hpp"
#include "tilevm/assembler/ipu/stack_needs.hpp"
#include "tilevm/support/platform/installation.hpp"

namespace tilevm::ipu {
namespace {

// Hand-written assembly, the library's included, does not record its frames.
constexpr std::uint32_t unrecorded_bytes = 128;

Stacks stacks_for(const Program& program, const Chip& chip) {
  const StackNeeds needs = stack_needs_of(program);
  const auto size_for = [&](const StackNeed& need, std::uint32_t least) -> std::uint32_t {
    return std::clamp<std::uint64_t>(round_up(need.bytes + scratch_bytes + unrecorded_bytes, 16), least,
                                     chip.memory_end);
  };
  const Stacks stacks{chip.memory_end, size_for(needs.worker, worker_stack_bytes),
                      size_for(needs.supervisor, supervisor_stack_bytes)};
  if (stacks.fit(chip)) return stacks;
  const StackNeed& worst =
      needs.worker.bytes * most_workers > needs.supervisor.bytes ? needs.worker : needs.supervisor;
  throw Error(
      Diagnostic::error({}, "the stacks do not fit in {}: '{}' and its callees need {} bytes", chip.name,
                        worst.function, worst.bytes)
          .help("every worker has a stack of the same size, so make a large array static or a field"));
}

// A tile's memory has two regions, and code lies in region 0. Data goes to region 1, where it cannot
// conflict with an instruction fetch and every kind of load works.
LinkScript script_with(const Stacks& stacks, const BuildOptions& options, Diagnostics& warnings) {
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
                        .limit = stacks.begin()},
                       {.name = ".bss",
                        .takes_rest = SectionClass::zeros,
                        .lowest_address = chip.region1,
                        .limit = stacks.begin()}},
          .entry = "_start",
          // Without an entry the image is a library, and any of its codelets may be launched.
          .keep_globals = options.entry.empty(),
          .libraries = runtime_libraries(chip, stacks, warnings)};
}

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
    // Codelets include Poplar's headers both with their folder and without it.
    for (const char* folder : {"device/ipu", "device/ipu/poplar"})
      options.include_folders.push_back(shared_path(folder));
    return options;
  }

  // The stacks have their default sizes, unless the program turns out to need more.
  LinkScript link_script(const BuildOptions& options, Diagnostics& warnings) const override {
    const Chip& chip = as_ipu(*options.chip);
    const Stacks defaults{chip.memory_end};
    LinkScript script = script_with(defaults, options, warnings);
    script.revise = [=, &chip, &warnings](const Program& program) -> std::optional<LinkScript> {
      const Stacks needed = stacks_for(program, chip);
      if (needed == defaults) return std::nullopt;
      LinkScript revised = script_with(needed, options, warnings);
      revised.numbers = needed.symbols();
      return revised;
    };
    return script;
  }
};

}  // namespace

const Toolchain& toolchain() {
  static constexpr IpuToolchain instance;
  return instance;
}

}  // namespace tilevm::ipu
