// The instructions of custom.S, with a result that depends on a variable, and on a file in its folder.
#include <cstdlib>
#include <fstream>
#include <tilevm/plugin.hpp>

using std::uint32_t;

static uint32_t bias_in_file() {
  uint32_t bias = 0;
  std::ifstream("bias") >> bias;
  return bias;
}

TILEVM_PLUGIN(machine) {
  // This is read only once for each loading of the library.
  static const uint32_t bias = std::atoi(std::getenv("MADD_BIAS")) + bias_in_file();
  machine.add("madd inout, in, imm", [](uint32_t value, uint32_t factor, uint32_t addend) {
    return value * factor + addend + bias;
  });
  machine.add("divmod out, out, in, in", [](uint32_t dividend, uint32_t divisor) {
    return std::pair(dividend / divisor, dividend % divisor);
  });
}
