#pragma once

// Describes a DPU program to the JIT, which runs each tasklet as far as its next event (run_ahead.hpp).

#include "tilevm/isa/dpu/registers.hpp"

namespace tilevm::jit {
struct Guest;
}

namespace tilevm::dpu {

class Executable;

// Two more registers let a tasklet run on past the release that ends its critical section. The engine puts
// one more than the lock's number into `held_lock`. The code then takes a release of that lock to have found
// it set: it clears `held_lock` and leaves its own time in `release_time`. Any other release is an event.
namespace reg {
inline constexpr std::uint8_t held_lock = count;
inline constexpr std::uint8_t release_time = count + 1;
// The words of check::CheckRegister follow.
inline constexpr std::uint8_t first_for_checks = count + 2;
inline constexpr std::uint8_t count_for_jit = first_for_checks + 4;
}  // namespace reg

// The executable must outlive the result.
jit::Guest describe_for_jit(const Executable& executable, bool is_checked);

}  // namespace tilevm::dpu
