#pragma once

#include <cfenv>

namespace tilevm {

// Gives this thread IEEE's default floating-point mode for a while: rounding to nearest, denormals and no
// traps. Guest floats are computed with the host's, and a program that embeds the emulator may have chosen
// another mode, as linking with -ffast-math does.
class DefaultFloatMode {
 public:
  DefaultFloatMode() {
    std::fegetenv(&before_);
    std::fesetenv(FE_DFL_ENV);
#if defined(__aarch64__)
    // glibc keeps the modes that C does not know, which change NaNs and halves.
    __builtin_arm_wsr64("fpcr", 0);
#endif
  }
  DefaultFloatMode(const DefaultFloatMode&) = delete;
  DefaultFloatMode& operator=(const DefaultFloatMode&) = delete;
  ~DefaultFloatMode() { std::fesetenv(&before_); }

 private:
  std::fenv_t before_{};
};

}  // namespace tilevm
