#pragma once

// Assembles short DPU programs, and runs them on every engine.

#include "tilevm/emulator/dpu/dpu.hpp"
#include "tilevm/tests/support/support.hpp"

namespace tilevm::test {

using Words = std::vector<std::uint32_t>;

// Assembles `code` as the start-up code of a program that also has 256 bytes of WRAM called `out`. Its first
// line is line 1 of test.S.
std::shared_ptr<const Image> assemble_dpu(const std::string& code, const char* chip = "v1A");
std::shared_ptr<const Image> assemble_dpu(const std::string& code, const Chip& chip);

dpu::Dpu loaded_dpu(const std::shared_ptr<const Image>& image);

struct Finished {
  LaunchResult result;
  // The words of `out`.
  Words out;
  // The fault, rendered.
  std::string fault;
};

// Runs on the stepper and on each tier of the fast engine, and checks that they agree.
Finished run_everywhere(const std::shared_ptr<const Image>& image, std::uint64_t max_cycles = UINT64_MAX);

inline Finished run_dpu(const std::string& code, const char* chip = "v1A") {
  return run_everywhere(assemble_dpu(code, chip));
}

// Start-up code after which `tasklets` tasklets are running.
std::string boot(int tasklets);

}  // namespace tilevm::test
