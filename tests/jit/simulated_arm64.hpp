#pragma once

// Runs a program as jit::Runner does, but compiled for AArch64 and in VIXL's simulator, so on any host.

#include "tilevm/emulator/jit/ir/lower.hpp"
#include "tilevm/emulator/jit/program.hpp"

namespace tilevm::test {

class SimulatedArm64 {
 public:
  // `guest` is the program's description for the compiler.
  SimulatedArm64(const jit::Program& program, jit::Guest guest, std::uint32_t overrun, bool logs_jumps);

  jit::Progress run(core::Word* registers, std::uint32_t address, jit::Cost clock, std::uint32_t limit);
  jit::Progress run_exactly(core::Word* registers, std::uint32_t address, jit::Cost clock,
                            std::uint32_t limit);

  jit::Environment environment;

 private:
  jit::Progress interpret(core::Word* registers, jit::Progress from, std::uint32_t limit);

  jit::Runner interpreter_;
  std::unique_ptr<jit::MachineCode> code_;
};

}  // namespace tilevm::test
