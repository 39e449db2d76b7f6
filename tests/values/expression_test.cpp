// Expressions and assignments. C's arithmetic is checked against the host's compiler, whose `int` and `long`
// are the DPU's.

#include <random>

#include "tilevm/runtime/inspect/values/expression.hpp"
#include "tilevm/runtime/inspect/values/format.hpp"
#include "tilevm/tests/values/harness.hpp"

namespace tilevm::test {
namespace {

constexpr const char* operands_c = R"(
#include <mram.h>
typedef short small_t;
struct item { int id; unsigned small : 3; int rest : 9; } items[3] = {{1, 7, -1}, {2}, {3}};
__mram int far[2] = {5, 6};
int main(void) {
  unsigned char byte = 200; small_t s = -300; int i = -7; unsigned u = 4000000000; long l = -5000000000;
  float f = 0.1f; double d = 2.5;
  struct item* p = items + 1;
  stop();
  return i == 100 && items[0].id == 3 && items[1].small == 1 && far[1] == -1 ? 0 : (stop(), 0);
})";

#define CHECK_AS_ON_HOST(expression) CHECK(pause.print(#expression) == fmt::format("{}", +(expression)))

TEST_CASE("C's arithmetic has C's types") {
  CHECK(at_each_stop(build_c(operands_c, "-O0"), [](Pause& pause) {
          const unsigned char byte = 200;
          const short s = -300;
          const int i = -7;
          const unsigned u = 4000000000;
          const long l = -5000000000;
          const float f = 0.1F;
          const double d = 2.5;
          CHECK_AS_ON_HOST(byte + byte * 2 - s);
          CHECK_AS_ON_HOST(~byte);
          CHECK_AS_ON_HOST(i / 2 + i % 4 * 100);
          CHECK_AS_ON_HOST(u + u);
          CHECK_AS_ON_HOST(i + u);
          CHECK_AS_ON_HOST(l + u);
          CHECK_AS_ON_HOST(-u);
          CHECK_AS_ON_HOST(i >> 1);
          CHECK_AS_ON_HOST(u >> 4 << 1);
          CHECK_AS_ON_HOST(0xffffffff + 1);
          CHECK_AS_ON_HOST(4294967295 + 1);
          CHECK_AS_ON_HOST(1UL << 63);
          CHECK_AS_ON_HOST(017 + 0b11 + 'a' + '\n');
          CHECK_AS_ON_HOST(f * 3);
          CHECK_AS_ON_HOST(f * 3.0);
          CHECK_AS_ON_HOST(d / -.5e1 + 1.5f);
          CHECK_AS_ON_HOST((int)d - (signed char)byte);
          CHECK_AS_ON_HOST((unsigned long)i);
          CHECK_AS_ON_HOST((float)l);
          CHECK_AS_ON_HOST(i < 0 ? s < 0 ? 1 : 2 : 3);
          CHECK_AS_ON_HOST(!i + (s <= i) + (d > f && l != 0));
          CHECK_AS_ON_HOST(sizeof(short) + sizeof l);
          // The host's compiler warns of these.
          CHECK(pause.print("i < u") == "0");
          CHECK(pause.print("6 & 2 == 2") == "0");
          CHECK(pause.print("1 | 6 ^ 3 & 2") == "5");
          CHECK(pause.print("i || 1 / 0") == "1");
          CHECK(pause.print("items[0].small - 8") == "-1");
        }) == 2);
}

TEST_CASE("pointers, casts, registers and views of memory") {
  CHECK(at_each_stop(build_c(operands_c, "-O0"), [](Pause& pause) {
          CHECK(pause.print("p[1].id + (p - 1)->id + (*p).id") == "6");
          CHECK(pause.print("p - items") == "1");
          CHECK(pause.print("&items[2] > p && p != NULL") == "1");
          CHECK(pause.print("*(small_t*)&u") == "10240");
          CHECK(pause.print("((struct item*)(unsigned)p)->id") == "2");
          CHECK(pause.print("*(__mram_ptr int*)((unsigned)far + 4)") == "6");
          CHECK(pause.print("*(far + 1)") == "6");
          CHECK(pause.print("*p@2") == "{{id = 2, small = 0, rest = 0}, {id = 3, small = 0, rest = 0}}");
          CHECK(pause.print("f:x32") == "0x3dcccccd");
          CHECK(pause.print("i:i16") == "{-7, -1}");
          const std::uint32_t items = pause.locate("items").value().address;
          CHECK(pause.print(fmt::format("*{:#x}", items + 8)) == "2");
          CHECK(pause.print(fmt::format("*{}:u8", items + 4)) == "255");
          CHECK(pause.print("$r22", 0) == std::to_string(pause.registers()[22].value));
          CHECK(pause.print("r22 == $r22 && $pc == stop", 0) == "1");
          CHECK(pause.print("$pc", 1) == std::to_string(pause.registers()[23].value - 1));

          const values::Frame& frame = pause.frames()[1];
          const auto address = [&](const char* text) {
            return values::Expression(text, pause.variables).address(frame);
          };
          CHECK(address("items").offset == items);
          CHECK(address("p").offset == items + 8);
          CHECK(address("items[2].id").offset == items + 16);
          CHECK(address("0x100 + 4").offset == 0x104);
          CHECK(address("far").space == pause.locate("far").value().space);
        }) == 2);
}

TEST_CASE("the program goes on with what was assigned") {
  // It stops a second time unless it finds the new values.
  CHECK(at_each_stop(build_c(operands_c, "-O0"), [](Pause& pause) {
          const values::Frame& frame = pause.frames()[1];
          const values::Value before = snapshot(frame, pause.variables.find(frame, "i").value());
          CHECK(pause.print("i += 107.9") == "100");
          CHECK(format_value(frame, before) == "-7");
          CHECK(pause.print("p->rest = -200") == "-200");
          CHECK(pause.print("p->small = 9") == "1");
          CHECK(pause.print("*p") == "{id = 2, small = 1, rest = -200}");
          CHECK(pause.print("items[0] = items[2]") == "{id = 3, small = 0, rest = 0}");
          CHECK(pause.print("far[1] = -1") == "-1");
          CHECK(pause.print("$r3:f32 = 1.5", 0) == "1.5");
          CHECK(pause.registers()[3].value == 0x3fc00000);
          CHECK(values::Expression("1 + (i = 2)", pause.variables).assigns());
          CHECK(!values::Expression("i == 2 || i <= 2", pause.variables).assigns());
        }) == 1);
}

TEST_CASE("a caller's variable is set where its callee saved it") {
  int stops = 0;
  at_each_stop(
      build_c(R"(
volatile int input = 5, output;
__attribute__((noinline)) void middle(void) { int own = input; stop(); output = own; }
int main(void) { int kept = input; middle(); output = kept; stop(); return 0; })",
              "-O2"),
      [&](Pause& pause) {
        if (stops++ == 0)
          CHECK(pause.print("kept = 77", 2) == "77 <optimised code may go on with a copy of the old value>");
        else
          CHECK(pause.print("output") == "77");
      });
  CHECK(stops == 2);
}

TEST_CASE("a bad expression is explained") {
  at_each_stop(build_c(operands_c, "-O0"), [](Pause& pause) {
    const std::pair<std::string, std::string> cases[] = {
        {"", "expected a value at the end"},
        {"i i", "expected an operator, not 'i'"},
        {"(i", "expected ')'"},
        {"08", "'08' is not a number"},
        {"99999999999999999999", "is not a number of up to 64 bits"},
        {"i / 0", "division by zero"},
        {"i << 32", "can be shifted by 0 to 31 bits"},
        {"f % 2", "takes integers"},
        {"(int)1e10", "does not fit in a 'int'"},
        {"items[3]", "there is no element 3: the array has 3"},
        {"p->size", "has no member 'size'"},
        {"*p + 1", "is not a number or a pointer"},
        {"&p->small", "has no address"},
        {"*(void*)p", "is unknown"},
        {"(struct nothing*)p", "has no type 'struct nothing'"},
        {"3 = 4", "cannot be set"},
        {"*p = 1", "cannot be set to a 'int'"},
        {"$r99", "there is no register '$r99'"},
        {"i:f7", "unknown type 'f7'"},
        {"main()", "is not implemented"},
        {"*0x7fffffff + 1", "WRAM"},
        {std::string(5000, '('), "more than 400"}};
    for (const auto& [text, message] : cases) CHECK_CONTAINS(pause.print(text), message);
  });
}

constexpr const char* operands_csl = R"(
const point = struct { x: f16, y: f32 };
var small: u8 = 200;
export var byte = &small;
export var count: u16 = 65535;
export var delta: i16 = -7;
export var grid = [2, 2]i32{ 1, 2, 3, 4 };
var origin = point{ .x = 0.1, .y = 1.5 };
export var rows = &grid;
export var where = &origin;
export fn main() void { stop(); })";

TEST_CASE("CSL's expressions have CSL's syntax and types") {
  CHECK(at_each_stop(build_csl(operands_csl), [](Pause& pause) {
          CHECK(pause.print("small + 100") == "44");
          CHECK(pause.print("count + small") == "199");
          CHECK(pause.print("1_000 * 1_000_000_000") == "1000000000000");
          CHECK(pause.print("6 & 2 == 2") == "true");
          CHECK(pause.print("delta < count and !(small == 0) or false") == "true");
          CHECK(pause.print("if (delta < 0) grid[1, 0] else 0") == "3");
          CHECK(pause.print("rows.*[0, 1] + rows[1, 1]") == "6");
          CHECK(pause.print("@ptrcast(*point, where).y") == "1.5");
          CHECK(pause.print("@ptrcast([*]i32, &grid)[2]") == "3");
          CHECK(pause.print("@as(u16, delta)") == "65529");
          CHECK(pause.print("@bitcast(u32, origin.y)", 1, true) == "0x3fc00000");
          // The half nearest to 0.1 is 1638 / 16384. Three times that lies midway between two halves.
          CHECK(pause.print("@as(f32, origin.x * 3.0) * 4096.0") == "1228");
          CHECK(pause.type_of("&origin") == "*point");
          CHECK_CONTAINS(pause.print("count + delta"), "have no common type");
          CHECK_CONTAINS(pause.print("small = 256"), "a 'u8' cannot hold this value");
          CHECK_CONTAINS(pause.print("@sqrt(2.0)"), "is not implemented");
        }) == 1);
}

TEST_CASE("symbols of assembly are words or bytes") {
  const auto image = build_text("data.S", R"(.globl _start
.text
_start: setzi $m3, words
  setzi $m4, bytes
stop: exitz $mzero
.data
.align 4
words: .long 1, -2, 0x3f800000
bytes: .byte 7, 8, 9)",
                                {.chip = chips_of(Target::ipu).front()});
  CHECK(at_each_stop(image, [](Pause& pause) {
          CHECK(pause.print("words", 0) == "{1, -2, 1065353216}");
          CHECK(pause.print("words[2]:f32", 0) == "1");
          CHECK(pause.print("bytes", 0) == "{7, 8, 9}");
          CHECK(pause.print("$m3 == &words && m4 - $m3 == 12", 0) == "1");
          CHECK(pause.print("*($m3 + 4)", 0) == "-2");
          CHECK(pause.print("$AACC[1]:f32", 0) == "0");
        }) == 1);
}

TEST_CASE("any text is a value or an error") {
  const std::vector<std::string> words = {"i",     "p",      "items",
                                          "far",   "f",      "l",
                                          "grid",  "origin", "rows",
                                          "$r1",   "0",      "1",
                                          "63",    "-",      "*",
                                          "&",     "(",      ")",
                                          "[",     "]",      ".",
                                          "->",    "id",     "x",
                                          "@",     "as",     ":",
                                          "u8",    "int",    "?",
                                          "<<",    "/",      "%",
                                          "+",     ",",      "'",
                                          "1e308", "sizeof", "0xffffffffffffffff",
                                          "\xff"};
  std::mt19937 random(1);
  for (const auto& image : {build_c(operands_c, "-O0"), build_csl(operands_csl)}) {
    int valid = 0;
    at_each_stop(image, [&](Pause& pause) {
      for (int round = 0; round < 3000; ++round) {
        std::string text;
        for (std::size_t count = 1 + random() % 6; count > 0; --count)
          text += words[random() % words.size()] + ' ';
        valid += pause.print(text).starts_with("error: ") ? 0 : 1;
      }
    });
    CHECK(valid > 100);
  }
}

}  // namespace
}  // namespace tilevm::test
