#include "tilevm/support/text.hpp"

#include <bit>
#include <version>

#include "tilevm/tests/support/support.hpp"

namespace tilevm::test {

// The standard library is the model, where it can read doubles.
#ifdef __cpp_lib_to_chars
TEST_CASE("doubles are read as std::from_chars reads them") {
  const auto texts = split(
      "|-|.|1|-1.5|+1|--1|-+1| 1|- 1|1 2|1,5|.5|5.|1e|1e+|1e+3|1E-3x|0x10|-0x1p3|x|e5|1.8p1|a.bp-2|1p|-0|inf|"
      "-Infinity|infinite|1e308|1e309|-1e309|4.9e-324|1e-310|1e-400|0e-400|1p1024|1p-1074|9007199254740993|"
      "0.1000000000000000055511151231257827",
      "|");
  for (const std::chars_format format : {std::chars_format::general, std::chars_format::hex}) {
    for (const std::string& text : texts) {
      CAPTURE(text);
      double ours = 7;
      double standard = 7;
      const char* const end = text.data() + text.size();
      const std::from_chars_result read = double_from_chars(text.data(), end, ours, format);
      const std::from_chars_result expected = std::from_chars(text.data(), end, standard, format);
      CHECK(read.ec == expected.ec);
      CHECK(read.ptr - text.data() == expected.ptr - text.data());
      CHECK(std::bit_cast<std::uint64_t>(ours) == std::bit_cast<std::uint64_t>(standard));
    }
  }
}
#endif

}  // namespace tilevm::test
