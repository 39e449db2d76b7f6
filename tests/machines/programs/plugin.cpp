#include <cmath>
#include <tilevm/plugin.hpp>

using std::uint32_t;

TILEVM_PLUGIN(machine) {
  machine.add("madd inout, in, imm", [](uint32_t value, uint32_t factor, uint32_t addend) noexcept {
    return value * factor + addend;
  });
  machine.add("divmod out, out, in, in",
              [](uint32_t dividend, uint32_t divisor) {
                if (divisor == 0) throw std::domain_error("division by zero");
                return std::pair(dividend / divisor, dividend % divisor);
              },
              {.cycles = 40});
  machine.add("addto update, in", [](uint32_t word, uint32_t addend) noexcept { return word + addend; });
  machine.add("hypot out, in, in", [](float x, float y) noexcept { return std::hypot(x, y); });
}
