// Which variables are in scope, and what they are shown as.

#include <algorithm>
#include <random>

#include "tilevm/runtime/inspect/values/completion.hpp"
#include "tilevm/runtime/inspect/values/format.hpp"
#include "tilevm/tests/values/harness.hpp"

namespace tilevm::test {
namespace {

using values::Scope;

constexpr const char* typed_c = R"(
#include <mram.h>
#include <stdbool.h>
enum mood { calm = -1, cross = 7 };
typedef struct node { struct node* next; short weights[2]; } node_t;
struct flags { unsigned ready : 1; int level : 5; unsigned long long wide : 40;
               union { float real; int bits; }; };
node_t nodes[2] = {{&nodes[1], {1, -2}}, {0, {3, 4}}};
__mram int far[4] = {10, 20, 30, 40};
int unused = 9;
int twice(int x) { return 2 * x; }
int work(int count, node_t* first, __mram_ptr int* remote) {
  static int calls = 41;
  struct flags flags = {1, -3, 0x123456789a, {1.5f}};
  enum mood mood = calm;
  bool done = true;
  char name[8] = "tile", letter = 'A';
  const char* text = name;
  double grid[2][2] = {{0.5, 1}, {2, 1e100}};
  int (*operation)(int) = twice;
  ++calls;
  {
    long count = -5000000000;
    stop();
  }
  int later = remote[0];
  return operation(later);
}
int main(void) { return work(3, nodes, far + 1) - 40; })";

TEST_CASE("C's arguments, locals and globals are shown in their types") {
  CHECK(at_each_stop(build_c(typed_c, "-O0"), [](Pause& pause) {
          CHECK(pause.print("flags") ==
                "{ready = 1, level = -3, wide = 78187493530, {real = 1.5, bits = 1069547520}}");
          CHECK(pause.print("flags.real") == "1.5");
          CHECK(pause.print("flags.level", 1, true) == "0xfffffffd");
          CHECK(pause.print("mood") == "calm");
          CHECK(pause.print("done") == "true");
          CHECK(pause.print("name") == "\"tile\"");
          CHECK(pause.print("letter") == "65 'A'");
          CHECK(pause.print("text").ends_with(" \"tile\""));
          CHECK(pause.print("grid") == "{{0.5, 1}, {2, 1e+100}}");
          CHECK(pause.print("operation").ends_with(" <twice>"));
          CHECK(pause.print("calls") == "42");
          CHECK(pause.print("work.calls", 2) == "42");
          CHECK(pause.print("first->next").ends_with(" <nodes+8>"));
          CHECK(pause.print("*first->next") == "{next = 0x00000000, weights = {3, 4}}");
          CHECK(pause.print("remote").starts_with("MRAM 0x"));
          CHECK(pause.print("remote[1]") == "30");
          CHECK(pause.print("far") == "{10, 20, 30, 40}");
          CHECK(pause.print("unused") == "<optimised out>");
          CHECK(pause.type_of("remote") == "__mram_ptr int *");
          CHECK(pause.type_of("first") == "node_t *");
          CHECK(pause.type_of("grid[1]") == "double[2]");
          CHECK_CONTAINS(pause.list(Scope::globals),
                         "far = {10, 20, 30, 40}; unused = <optimised out>; stops = 0");
        }) == 1);
}

TEST_CASE("an inner variable hides an outer one, and a later one is not yet in scope") {
  CHECK(at_each_stop(build_c(typed_c, "-O0"), [](Pause& pause) {
          CHECK(pause.print("count") == "-5000000000");
          CHECK(pause.list(Scope::arguments).starts_with("first = "));
          CHECK(pause.list(Scope::locals).starts_with("calls = 42; flags = "));
          CHECK(pause.list(Scope::locals).ends_with("; count = -5000000000"));
          CHECK(pause.print("later") == "error: there is no variable 'later' here");
          CHECK(pause.print("flags", 2) == "error: there is no variable 'flags' here");
        }) == 1);
}

TEST_CASE("children are listed on demand, and names are completed") {
  CHECK(at_each_stop(build_c(typed_c, "-O0"), [](Pause& pause) {
          const values::Frame& frame = pause.frames()[1];
          const values::Value far = pause.variables.find(frame, "far").value();
          CHECK(child_count(frame, far) == 4);
          const std::vector<values::NamedValue> some = children(frame, far, 1, 2);
          REQUIRE(some.size() == 2);
          CHECK(some[1].name == "[2]");
          CHECK(format_value(frame, some[1].value) == "30");
          CHECK(format_value(frame, far, {.most_parts = 1}) == "{10, ... 3 more}");
          const values::Value last = element_of(pause.variables.find(frame, "nodes").value(), 1);
          CHECK(child_count(frame, member_of(last, "next").value()) == 0);
          CHECK(children(frame, pause.variables.find(frame, "first").value()).at(0).name == "*");

          using Names = std::vector<std::string>;
          CHECK(values::complete(frame, "1 + fla").names == Names{"flags"});
          CHECK(values::complete(frame, "1 + fla").start == 4);
          CHECK(values::complete(frame, "flags.re").names == Names{"ready", "real"});
          CHECK(values::complete(frame, "2 * nodes[1 - 1].next->").names == Names{"next", "weights"});
          CHECK(values::complete(frame, "$r2").names == Names{"$r2", "$r20", "$r21", "$r22", "$r23"});
          CHECK(values::complete(frame, "((done = 0)).").names.empty());
          CHECK(pause.print("done") == "true");
        }) == 1);
}

TEST_CASE("arguments are right from the end of the prologue, and say so before it") {
  const auto image = build_c(
      "int add(int a, long b) { stop(); return a + b; } int main(void) { return add(2, -2); }", "-O0");
  const Symbol& add = *image->programs[0].find_symbol("add");
  const std::uint32_t body = values::Variables(image->programs[0]).after_prologue(add.address);
  CHECK(body > add.address);
  at_each_instruction(image, [&](Pause& pause, std::uint32_t address) {
    if (address < add.address || address >= add.address + add.size) return;
    const bool has_frame = address >= body && address + 1 < add.address + add.size;
    CHECK(pause.print("b", 0) == (has_frame ? "-2" : "<not available during the prologue or epilogue>"));
  });
}

TEST_CASE("a structure that is passed by value is shown") {
  CHECK(at_each_stop(build_c(R"(
struct big { int items[3]; } source = {{4, 5, 6}};
__attribute__((noinline)) int last(long a, struct big big) {
  stop();
  return big.items[a];
}
int main(void) { return last(0, source) - 4; })",
                             "-O0"),
                     [](Pause& pause) { CHECK(pause.print("big") == "{items = {4, 5, 6}}"); }) == 1);
}

TEST_CASE("a variable-length array has its length") {
  CHECK(at_each_stop(build_c(R"(
volatile int three = 3;
int main(void) {
  int items[three];
  for (int i = 0; i < three; ++i) items[i] = i * i;
  stop();
  return items[0];
})",
                             "-O0"),
                     [](Pause& pause) { CHECK(pause.list(Scope::locals) == "items = {0, 1, 4}"); }) == 1);
}

TEST_CASE("each inlined function has its own variables") {
  CHECK(at_each_stop(build_c(R"(
volatile int input = 6, output;
static inline int inner(int x) { int square = x * x; stop(); return square + x; }
int main(void) {
  int x = input;
  int dead = input * input;
  output = inner(x + 1);
  output = x;
  return 0;
})",
                             "-O2"),
                     [](Pause& pause) {
                       CHECK(pause.list(Scope::arguments, 1) == "x = 7");
                       CHECK(pause.print("x", 2) == "6");
                       CHECK(pause.print("dead", 2) == "<optimised out>");
                       CHECK(pause.print("dead + 1", 2) == "error: 'dead' is optimised out");
                       CHECK(pause.print("$r0", 2) == "<not saved across the call>");
                     }) == 1);
}

constexpr const char* typed_csl = R"(
param width: u16 = 4;
const scale = 2.5;
const greeting = "hello";
const link = @get_color(3);
const side = NORTH;
const suit = enum(u8) { hearts, spades = 5 };
const header = packed struct { low: u3, high: i5, rest: u8 };
const point = struct { x: f16, y: f32 };
const settings = .{ .rows = 3, .name = "grid" };
export var data = [4]f32{ 1.0, 2.0, 3.0, 4.0 };
var grid = [2, 3]i16{ 1, 2, 3, 4, 5, -6 };
var never: u16;
const all = @get_dsd(mem1d_dsd, .{ .base_address = &data[1], .extent = 3 });
var card = suit.spades;
var bits = header{ .low = 5, .high = -3, .rest = 200 };
var origin = point{ .x = 0.5, .y = -1.25 };
export var two: u16 = 2;
export var out: i32;

fn scaled(comptime T: type, comptime factor: T, value: T) T {
  stop();
  return value * factor;
}

noinline fn work(count: u16, target: *point) void {
  const some = @set_dsd_length(all, count);
  const doubled = 2 * width;
  var total: i32 = @as(i32, grid[1, count]);
  inline for ([2]u16{ 10, 20 }) |step, index| {
    total += @as(i32, step);
    stop();
    out += total;
  }
  @fadds(some, some, target.y);
  out += scaled(i32, 3, total) + @as(i32, count) + @as(i32, bits.low) + @as(i32, @get_int(card));
  target.y = 0.0;
}

export fn main() void { work(two, &origin); })";

// The optimiser removes these writes, since the program never reads what they store.
TEST_CASE("a variable on the stack does not keep its old value when a write to it is removed") {
  const auto check_is_new_or_lost = [](const std::string& shown) {
    CHECK_MESSAGE((shown == "7" || shown == "<optimised out>"), shown);
  };
  CHECK(at_each_stop(build_c(R"(
    volatile int old = 3;
    __attribute__((noinline)) static void change(int* place) { *place += 4; }
    int main(void) {
      int read = old;
      change(&read);
      old = read - 4;
      int unread = old;
      change(&unread);
      stop();
    })",
                             "-O2"),
                     [&](Pause& pause) { check_is_new_or_lost(pause.print("unread")); }) == 1);
  CHECK(at_each_stop(build_csl(R"(
    export var old: u16 = 3;
    export fn main() void {
      var pair = [2]u16{old, old + 1};
      old = pair[old & 1];
      pair[0] = 7;
      stop();
    })"),
                     [&](Pause& pause) { check_is_new_or_lost(pause.print("pair[0]")); }) == 1);
}

TEST_CASE("a term does not show the whole product when a factor is hoisted out of its loop") {
  const char* const c = R"(
    volatile unsigned input = 3, output;
    unsigned rounds = 2, factor = 1001;
    int main(void) {
      for (unsigned left = rounds, outer = factor; left != 0; --left) {
        unsigned term = input * 101;
        output = (term + input * 7) * outer;
        stop();
      }
    })";
  CHECK(at_each_stop(build_c(c, "-O2"), [](Pause& pause) {
          const std::string shown = pause.print("term");
          CHECK_MESSAGE((shown == "303" || shown == "<optimised out>"), shown);
        }) == 2);
}

TEST_CASE("a global that a loop keeps in a register is right, or says that it may not be") {
  const char* const c = R"(
    int count = 5, terms[5] = {1, 4, 9, 16, 25}, total;
    int main(void) {
      for (int i = 0; i < count; ++i)
        total += terms[i];
      stop();
    })";
  for (const std::string level : {"-O0", "-O2"}) {
    const auto image = build_c(c, level);
    const Symbol* main = image->programs[0].find_symbol("main");
    std::map<std::uint32_t, int> visits;
    // How often the loop has begun, with its last test perhaps.
    int passes = 0;
    int doubts = 0;
    at_each_instruction(image, [&](Pause& pause, std::uint32_t address) {
      if (address - main->address < main->size) passes = std::max(passes, ++visits[address]);
      constexpr int least_totals[] = {0, 0, 1, 5, 14, 30, 55};
      const std::string total = pause.print("total", 0);
      const bool has_doubt = total.ends_with("<may be out of date: optimised code has yet to store it>");
      doubts += has_doubt ? 1 : 0;
      CHECK((has_doubt || std::stoi(total) >= least_totals[passes]));
      CHECK(pause.print("total + 0", 0) == total);
      CHECK(pause.print("count", 0) == "5");
    });
    CHECK((doubts != 0) == (level == "-O2"));
    CHECK(at_each_stop(image, [](Pause& pause) { CHECK(pause.print("total") == "55"); }) == 1);
  }
}

TEST_CASE("CSL's globals are shown in their types, and so are its comptime constants") {
  int stop = 0;
  at_each_stop(build_csl(typed_csl), [&](Pause& pause) {
    if (stop++ != 0) return;
    CHECK(pause.print("width") == "4");
    CHECK(pause.print("scale") == "2.5");
    CHECK(pause.print("greeting") == "\"hello\"");
    CHECK(pause.print("link") == "3");
    CHECK(pause.type_of("link") == "color");
    CHECK(pause.print("side") == "NORTH");
    CHECK(pause.print("settings") == "{rows = 3, name = \"grid\"}");
    CHECK(pause.print("grid") == "{{1, 2, 3}, {4, 5, -6}}");
    CHECK(pause.type_of("grid") == "[2, 3]i16");
    CHECK(pause.print("never") == "<optimised out>");
    CHECK(pause.print("card") == "spades");
    CHECK(pause.print("card == suit.spades") == "true");
    CHECK(pause.print("bits") == "{low = 5, high = -3, rest = 200}");
    CHECK(pause.print("origin") == "{x = 0.5, y = -1.25}");
    CHECK(pause.print("all").ends_with(" <data+4>, extent = 3, stride = 1, flags = 0}"));
    CHECK(pause.type_of("all") == "mem1d_dsd");
  });
  CHECK(stop == 3);
}

TEST_CASE("CSL's locals are shown, whether they are known at comptime or not") {
  int stop = 0;
  at_each_stop(build_csl(typed_csl), [&](Pause& pause) {
    if (++stop == 3) {
      CHECK(pause.list(Scope::arguments) == "T = i32; factor = 3; value = 24");
      return;
    }
    CHECK(pause.print("count") == "2");
    CHECK(pause.print("doubled") == "8");
    if (stop == 2) CHECK(pause.print("total") == "24");
    CHECK(pause.print("some").ends_with(" <data+4>, extent = 2, stride = 1, flags = 0}"));
    CHECK_CONTAINS(pause.list(Scope::locals), stop == 1 ? "step = 10; index = 0" : "step = 20; index = 1");
  });
  CHECK(stop == 3);
}

std::string csl_row(int width) {
  return fmt::format(R"(
param id: i16 = 0;
param name = "even";
const unused = id * -3;
export var out: i16;
export fn main() void {{
  const next = id + 1;
  out = next;
  stop();
}}
layout {{
  @set_rectangle({0}, {1});
  for (@range(i16, {0})) |x| {{
    for (@range(i16, {1})) |y|
      @set_tile_code(x, y, "program.csl", .{{ .id = x, .name = if (x % 2 == 0) "even" else "odd" }});
  }}
}})",
                     width, width > 100 ? 40 : 1);
}

TEST_CASE("PEs that share a program each show their own parameters") {
  const auto image = build_csl(csl_row(4));
  CHECK(image->programs.size() == 1);
  CHECK(at_each_stop(image, [](Pause& pause) {
          const int id = static_cast<int>(pause.core);
          CHECK(pause.print("id") == std::to_string(id));
          CHECK(pause.print("unused") == std::to_string(-3 * id));
          CHECK(pause.print("next") == std::to_string(id + 1));
          CHECK(pause.print("name") == "<known only at comptime>");
        }) == 4);
}

TEST_CASE("a large wafer gets no constants for the debugger alone") {
  const auto machine = make_machine(build_csl(csl_row(110)));
  CHECK(machine->constants(7).size() == 1);
  const values::Variables variables(machine->program(7));
  Pause pause(*machine, variables, 7, 0);
  const values::Frame frame{variables, pause};
  CHECK(format_value(frame, variables.find(frame, "id").value()) == "<known only at comptime>");
}

TEST_CASE("a CSL module's globals have short names within it") {
  const Workspace workspace;
  workspace.write("counter.csl", R"(param start: u16; param pause: fn() void;
var count = start;
noinline fn bump() void { count += 1; pause(); })");
  const std::string path = workspace.write("top.csl", R"(
const a = @import_module("counter.csl", .{ .start = 10, .pause = stop });
const b = @import_module("counter.csl", .{ .start = 20, .pause = stop });
export var count: u16 = 7;
noinline fn stop() void { count += 100; }
export fn main() void { a.bump(); b.bump(); }
layout { @set_rectangle(1, 1); @set_tile_code(0, 0, "top.csl", .{}); })");
  std::string seen;
  at_each_stop(build_files({path}, {.chip = &chip_named("wse2")}), [&](Pause& pause) {
    seen += fmt::format("{} {} {} {}; ", pause.print("count"), pause.print("start"), pause.print("count", 2),
                        pause.print("b.count", 2));
  });
  CHECK(seen == "11 10 7 20; 21 20 107 21; ");
}

TEST_CASE("stored images of format version 1 show their globals") {
  for (const std::string target : {"dpu", "wse"}) {
    const std::string path = source_path("tests/formats/version1/" + target + "/program.elf");
    const auto machine = make_machine(std::make_shared<const Image>(read_image(read_file(path), path)));
    const values::Variables variables(machine->program(0));
    Pause pause(*machine, variables, 0, 0);
    const values::Frame frame{variables, pause};
    CHECK(variables.find(frame, "out").value().type->name == (target == "dpu" ? "int32_t[4]" : "f32[4]"));
  }
}

TEST_CASE("damaged debug information is no worse than an error") {
  std::mt19937 random(1);
  for (const auto& image : {build_c(typed_c, "-O1"), build_csl(typed_csl)}) {
    int intact = 0;
    at_each_stop(image, [&](Pause& pause) {
      for (int round = 0; round < 100; ++round) {
        Program program = image->programs[0];
        Bytes& bytes = program.attachments[random() % program.attachments.size()].contents;
        for (int count = 0; count < 4 && !bytes.empty(); ++count)
          bytes[random() % bytes.size()] = static_cast<std::uint8_t>(random());
        const values::Variables variables(program);
        const values::Frame frame{variables, pause, pause.frames()[1].call};
        for (const Scope scope : {Scope::arguments, Scope::locals, Scope::globals})
          for (const values::NamedValue& each : variables.in_scope(frame, scope))
            intact += format_value(frame, each.value).starts_with('<') ? 0 : 1;
        values::complete(frame, "grid.");
      }
    });
    CHECK(intact > 0);
  }
}

}  // namespace
}  // namespace tilevm::test
