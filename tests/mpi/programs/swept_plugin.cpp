// The instructions of custom.S, with a result that depends on a variable.
#include <cstdlib>
#include <tilevm/plugin.hpp>

using std::uint32_t;

TILEVM_PLUGIN(machine) {
  const uint32_t bias = std::atoi(std::getenv("MADD_BIAS"));
  machine.add("madd inout, in, imm", [bias](uint32_t value, uint32_t factor, uint32_t addend) {
    return value * factor + addend + bias;
  });
  machine.add("divmod out, out, in, in", [](uint32_t dividend, uint32_t divisor) {
    return std::pair(dividend / divisor, dividend % divisor);
  });
}
