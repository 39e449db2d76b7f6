#pragma once

#include <cfenv>

#if defined(__x86_64__)
#include <xmmintrin.h>
#endif

namespace tilevm::test {

// Sets this thread's floats as a host program might have: rounded upwards, and with denormals taken for zero,
// which is what linking with -ffast-math does. AArch64 also has a mode for NaNs, and another format of
// halves.
class OddFloatMode {
 public:
  OddFloatMode() {
    std::fegetenv(&before_);
    std::fesetround(FE_UPWARD);
#if defined(__x86_64__)
    constexpr unsigned flush_results_and_operands = 0x8040;
    _mm_setcsr(_mm_getcsr() | flush_results_and_operands);
#elif defined(__aarch64__)
    constexpr unsigned flush_default_nan_and_other_halves = 7U << 24;
    __builtin_arm_wsr64("fpcr", __builtin_arm_rsr64("fpcr") | flush_default_nan_and_other_halves);
#endif
  }
  OddFloatMode(const OddFloatMode&) = delete;
  OddFloatMode& operator=(const OddFloatMode&) = delete;
  ~OddFloatMode() { std::fesetenv(&before_); }

  static bool is_in_force() { return std::fegetround() == FE_UPWARD; }

 private:
  std::fenv_t before_{};
};

}  // namespace tilevm::test
