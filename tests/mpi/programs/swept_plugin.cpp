// The instructions of custom.S, with a result that depends on a variable, and on BIAS or else on a file.
#include <cstdlib>
#include <fstream>
#include <tilevm/plugin.hpp>

using std::uint32_t;

// A library is not text, and must keep its line endings.
extern const char line_end[] = "\r\n";

// GCC gives a process only one of this function's variable.
inline uint32_t own_bias() {
#ifdef BIAS
  static const volatile uint32_t bias = BIAS;
#else
  static uint32_t bias = 0;
  if (bias == 0) std::ifstream("bias") >> bias;
#endif
  return bias;
}

TILEVM_PLUGIN(machine) {
  const uint32_t bias = std::atoi(std::getenv("MADD_BIAS")) + own_bias();
  machine.add("madd inout, in, imm", [bias](uint32_t value, uint32_t factor, uint32_t addend) {
    return value * factor + addend + bias;
  });
  machine.add("divmod out, out, in, in", [](uint32_t dividend, uint32_t divisor) {
    return std::pair(dividend / divisor, dividend % divisor);
  });
}
