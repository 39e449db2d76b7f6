#pragma once

// A function that is marked TILEVM_VECTOR_CODE may use the host's vector instructions, and must be called
// only if `host_has_vectors`.

#if defined(__x86_64__)
#define TILEVM_VECTOR_CODE [[gnu::target("avx2,fma,f16c,bmi,bmi2,popcnt")]]
#else
#define TILEVM_VECTOR_CODE
#endif

namespace tilevm::wse {

inline bool host_has_vectors() {
#if defined(__x86_64__)
  // Every processor with these also converts halves, and has the older instructions on bits.
  return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") && __builtin_cpu_supports("bmi2");
#else
  return true;
#endif
}

}  // namespace tilevm::wse
