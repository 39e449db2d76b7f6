#include "harness.hpp"

#include <cstring>

namespace tilevm::test {

std::shared_ptr<const Image> assemble_dpu(const std::string& code, const char* chip) {
  return assemble_dpu(code, chip_named(chip));
}

std::shared_ptr<const Image> assemble_dpu(const std::string& code, const Chip& chip) {
  const std::string text = ".text; .globl __bootstrap; __bootstrap: " + code +
                           "\n.section .dpu_host, \"aw\"\n.balign 8\n.globl out\nout: .zero 256\n";
  return build_text("test.S", text, {.chip = &chip});
}

dpu::Dpu loaded_dpu(const std::shared_ptr<const Image>& image) {
  dpu::Dpu dpu(dpu::as_dpu(*image->chip), 0);
  dpu.load(dpu::make_executable(image));
  return dpu;
}

Finished run_everywhere(const std::shared_ptr<const Image>& image, std::uint64_t max_cycles) {
  std::optional<Finished> oracle;
  for (const Tier& tier : all_tiers) {
    INFO(std::string(tier.name));
    dpu::Dpu dpu = loaded_dpu(image);
    Finished finished{dpu.launch({}, tier.options(max_cycles)), Words(64)};
    std::memcpy(finished.out.data(), &dpu.wram()[image->programs[0].find_symbol("out")->address], 256);
    if (finished.result.fault) finished.fault = render(*finished.result.fault);
    if (!oracle) {
      oracle = finished;
      continue;
    }
    CHECK(finished.fault == oracle->fault);
    CHECK(finished.result.statistics.cycles == oracle->result.statistics.cycles);
    CHECK((finished.result.statistics == oracle->result.statistics));
    CHECK(finished.out == oracle->out);
  }
  return *oracle;
}

std::string boot(int tasklets) { return fmt::format("jeq id, {}, . + 2; boot id, 1; ", tasklets - 1); }

}  // namespace tilevm::test
