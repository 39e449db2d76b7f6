// Each way of writing a StructureField in C++. tests/python/test_codelets.py has the rest.

#include "tilevm/tests/support/support.hpp"
#include "tilevm/tilevm.hpp"

namespace tilevm::test {
namespace {

TEST_CASE("fields that are written in C++ have the layouts in the manual") {
  using Words = std::vector<std::uint32_t>;
  Device device(Kernel({source_path("kernels/ipu/reduction/reduction.S")}, {.cores = 2}));
  const std::uint32_t a = device.allocate_array("a", std::vector<float>(5));
  const std::uint32_t b = device.allocate_array("b", std::vector<float>(3), {.align = 64, .offset = 4});
  device.allocate_structure("state", {{"f16", {0.5, 2}},
                                      {"u8", {0, true, std::size_t{2}, 'A'}},
                                      {"u32", {"core"}},
                                      {"short_span", {"a"}},
                                      {.kind = "span", .fields = {{"ptr", {"a"}}, {"ptr", {"b"}}}},
                                      {.kind = "delta_list", .values = {"a", "b"}, .align = 4}});
  const std::uint32_t pointers = device.symbol("state.4").address, table = device.symbol("state.5").address;
  CHECK(device.read<std::uint32_t>("state", 1) ==
        Words{0x40003800, 0x41020100, 1, a | 5 << 20, pointers, 2, a, table | 2 << 24});
  CHECK(device.read<std::uint32_t>("state.4") == Words{a, b});
  CHECK(device.read<std::uint32_t>("state.5", 0, 4) == Words{(b - a) / 4 | 3 << 19});
  CHECK_THROWS_AS(device.read<std::uint32_t>("state.5", 0, 12), UsageError);
  CHECK_THROWS_AS(device.allocate_structure("other", {{"u16", {0.5}}}), UsageError);
}

}  // namespace
}  // namespace tilevm::test
