// Finding a program's release of the SDK, and what changes with it. Expected values follow the release notes.

#include "tilevm/tests/csl/harness.hpp"

namespace tilevm::test {
namespace {

using csl::SdkVersion;

CompiledCsl compile_for_release(const std::string& program, const std::string& sdk = "",
                                const char* chip = "wse2") {
  const Workspace workspace;
  BuildOptions build = for_chip(chip);
  build.sdk = sdk;
  return compile_and_link(workspace.write("pe.csl", program), build);
}

// The first words of `out` after `main`, on which the engines must agree.
std::vector<std::uint32_t> words_left_by(const CompiledCsl& compiled, std::size_t count) {
  std::vector<std::vector<std::uint32_t>> results;
  for (const Engine engine : both_engines) {
    const std::unique_ptr<Machine> machine = make_machine(compiled.image);
    launch_cleanly(*machine, "main", engine);
    results.push_back(read_values<std::uint32_t>(*machine, "out", count));
  }
  CHECK(results.front() == results.back());
  return results.front();
}

// Sends the 16-bit numbers 1 to 4 through the PE's own router, and keeps the first two wavelets whole.
constexpr std::string_view sends_halves = R"(
  export var out: [2]u32;
  var halves = [4]u16{ 1, 2, 3, 4 };
  const loop = @get_color(1);
  const to_ramp = @get_dsd(fabout_dsd, .{ .extent = 4, .fabric_color = loop, .output_queue = @get_output_queue(2) });
  const from_ramp = @get_dsd(fabin_dsd, .{ .extent = 2, .fabric_color = loop, .input_queue = @get_input_queue(2) });
  fn main() void {
    @mov16(to_ramp, @get_dsd(mem1d_dsd, .{ .tensor_access = |i|{4} -> halves[i] }));
    @mov32(@get_dsd(mem1d_dsd, .{ .tensor_access = |i|{2} -> out[i] }), from_ramp);
  }
  comptime {
    @set_local_color_config(loop, .{ .routes = .{ .rx = RAMP, .tx = RAMP } });
    @initialize_queue(@get_input_queue(2), .{ .color = loop });
    if (@is_arch("wse3")) @initialize_queue(@get_output_queue(2), .{ .color = loop });
  }
)";

TEST_CASE("a program gets the newest release that has all it uses") {
  const auto release_of = [](const char* program) { return compile_for_release(program).compilation.sdk; };
  CHECK(release_of("") == SdkVersion::v2_10);
  CHECK(release_of("const s: comptime_struct = .{};") == SdkVersion::v1_4);
  CHECK(release_of("const n = @get_color_id(@get_color(1));") == SdkVersion::v1_1);
  CHECK(release_of("task t() void {} comptime { @bind_task(t, @get_color(8)); }") == SdkVersion::v1_0);
  CHECK(release_of(R"(const m = @import_module("<memcpy/get_params>", .{ .LAUNCH = @get_color(8) });)") ==
        SdkVersion::v1_0);
  CHECK(compile_for_release("", "1.2.0").compilation.sdk == SdkVersion::v1_2);
  CHECK_THROWS_WITH_AS(compile_for_release("", "2.1"), doctest::Contains("--sdk takes one of 1.0,"), Error);
}

TEST_CASE("@map has as many 16-bit elements in a wavelet as an operation on the same DSD") {
  const std::string program = R"(
    export var out: [5]u32;
    var halves = [3]u16{ 1, 2, 3 };
    const loop = @get_color(1);
    const to_ramp = @get_dsd(fabout_dsd, .{ .extent = 3, .fabric_color = loop, .output_queue = @get_output_queue(2) });
    const from_ramp = @get_dsd(fabin_dsd, .{ .extent = 3, .fabric_color = loop, .input_queue = @get_input_queue(2) });
    const source = @get_dsd(mem1d_dsd, .{ .tensor_access = |i|{3} -> halves[i] });
    const input = @get_dsr(dsr_src1, 1);
    fn same(x: u16) u16 { return x; }
    fn widen(x: u16) u32 { return @as(u32, x); }
    fn main() void {
      @mov16(to_ramp, source);
      @load_to_dsr(input, from_ramp, .{ .single_step = true });
      @map(widen, input, @get_dsd(mem1d_dsd, .{ .tensor_access = |i|{3} -> out[i] }));
      @map(same, source, to_ramp);
      @mov32(@get_dsd(mem1d_dsd, .{ .tensor_access = |i|{2} -> out[3 + i] }), @set_dsd_length(from_ramp, 2));
    }
    comptime {
      @set_local_color_config(loop, .{ .routes = .{ .rx = RAMP, .tx = RAMP } });
      @initialize_queue(@get_input_queue(2), .{ .color = loop });
    })";
  using Words = std::vector<std::uint32_t>;
  CHECK(words_left_by(compile_for_release(program, "2.10"), 5) == Words{1, 2, 3, 0x20001, 3});
  CHECK(words_left_by(compile_for_release(program, "1.4"), 5) == Words{1, 2, 3, 1, 2});
  CHECK_CONTAINS(compile_for_release(program).warnings, "two 16-bit elements share a wavelet");
}

TEST_CASE("how a DSR was last loaded decides whether @map, or any other builtin, may use it") {
  const auto message_of = [](const std::string& options, const std::string& use) {
    const std::string program = R"(
      export var out: [2]u16;
      const all = @get_dsd(mem1d_dsd, .{ .base_address = &out, .extent = 2 });
      const input = @get_dsr(dsr_src1, 1);
      fn next(x: u16) u16 { return x + 1; }
      fn main() void {
        @load_to_dsr(input, all, .{ .single_step = true });
        @map(next, input, all);
        @load_to_dsr(input, all, .{)" +
                                options + "});\n" + use + "}";
    const CompiledCsl compiled = compile_for_release(program, "2.10");
    std::vector<std::string> messages;
    for (const Engine engine : both_engines) {
      const LaunchResult result = make_machine(compiled.image)->launch({.entry = "main"}, {.engine = engine});
      std::string& message = messages.emplace_back(result.fault ? render(*result.fault) : "");
      for (const Diagnostic& warning : result.warnings) message += render(warning);
    }
    CHECK(messages.front() == messages.back());
    return messages.front();
  };
  const std::string map = "@map(next, input, all);";
  const std::string move = "@mov16(all, input);";
  CHECK(message_of(".single_step = true", map) == "");
  CHECK_CONTAINS(message_of(".save_address = true", map), "error: @map is not defined on a DSR");
  CHECK_CONTAINS(message_of("", map), "warning: @map uses a DSR that is not loaded with .single_step");
  CHECK_CONTAINS(message_of(".single_step = true", move), "can be used only by @map");
  CHECK(message_of(".save_address = true", move) == "");
}

TEST_CASE("no release gives a queue the colour of a DSD in a DSR, and 2.10 not of one in @map") {
  const std::string input = R"(
    const input = @get_dsd(fabin_dsd, .{ .extent = 1, .fabric_color = @get_color(1), .input_queue = @get_input_queue(2) });
    fn drop(x: u32) void {})";
  const std::string loads = input + "fn main() void { @load_to_dsr(@get_dsr(dsr_src1, 1), input); }";
  const std::string maps = input + "fn main() void { @map(drop, input); }";
  CHECK_CONTAINS(compile_for_release(loads, "1.4").warnings, "input queue 2 is never initialised");
  CHECK_CONTAINS(compile_for_release(maps, "2.10").warnings, "input queue 2 is never initialised");
  CHECK(compile_for_release(maps, "1.4").warnings.empty());
}

TEST_CASE("enable_tsc clears the counter from SDK 1.1 on") {
  const std::string program = R"(
    const time = @import_module("<time>");
    export var out: [1]u32;
    var ballast: [1000]u32;
    fn main() void {
      var now: [3]u16;
      time.enable_tsc();
      @mov32(@get_dsd(mem1d_dsd, .{ .tensor_access = |i|{1000} -> ballast[i] }), 1);
      time.enable_tsc();
      time.get_timestamp(&now);
      out[0] = @as(u32, now[0]);
    })";
  CHECK(words_left_by(compile_for_release(program, "1.0"), 1)[0] >= 500);
  CHECK(words_left_by(compile_for_release(program, "1.1"), 1)[0] < 100);
}

TEST_CASE("a 1.x program that does what 1.4 forbids is taken for an older release, with a warning") {
  const CompiledCsl compiled = compile_for_release(R"(
    const old: comptime_struct = .{};
    export var out: u32;
    task count() void { out += 1; }
    fn main() void { count(); count(); })");
  CHECK(compiled.compilation.sdk == SdkVersion::v1_3);
  CHECK_CONTAINS(compiled.warnings, "pe.csl:5:22: warning: calling a task is not allowed after SDK 1.3");
  CHECK(words_left_by(compiled, 1)[0] == 2);
}

TEST_CASE("two 16-bit elements share a wavelet from SDK 2.10 on") {
  const std::string program(sends_halves);
  const std::vector<std::uint32_t> packed{0x20001, 0x40003};
  const std::vector<std::uint32_t> apart{1, 2};
  for (const char* chip : {"wse2", "wse3"}) {
    // The sign of the dialect comes last, so the first guess is wrong.
    const CompiledCsl old =
        compile_for_release(program + "comptime { const s: comptime_struct = .{}; }", "", chip);
    const CompiledCsl recent = compile_for_release(program + "const narrow: u3 = 1;", "", chip);
    CHECK(words_left_by(old, 2) == apart);
    CHECK(words_left_by(recent, 2) == packed);
    CHECK(old.warnings + recent.warnings == "");

    const CompiledCsl unclear = compile_for_release(program, "", chip);
    CHECK(words_left_by(unclear, 2) == packed);
    CHECK_CONTAINS(unclear.warnings, "is taken to be for 2.10, in which two 16-bit elements share a wavelet");
    const CompiledCsl chosen = compile_for_release(program, "1.4", chip);
    CHECK(words_left_by(chosen, 2) == apart);
    CHECK(chosen.warnings == "");
  }
}

TEST_CASE("an operation that sends one element a wavelet also takes one from each") {
  const CompiledCsl compiled = compile_for_release(R"(
    export var out: [2]u32;
    var words = [2]u32{ 0x20001, 0x40003 };
    fn input(comptime n: u16) fabin_dsd { return @get_dsd(fabin_dsd, .{ .extent = 2, .input_queue = @get_input_queue(n) }); }
    fn main() void {
      const first = @get_dsd(fabout_dsd, .{ .extent = 2, .output_queue = @get_output_queue(2) });
      const second = @get_dsd(fabout_dsd, .{ .extent = 2, .output_queue = @get_output_queue(3), .simd_mode = .{ .simd_off = true } });
      @mov32(first, @get_dsd(mem1d_dsd, .{ .base_address = &words, .extent = 2 }));
      @mov16(second, input(2));
      @mov32(@get_dsd(mem1d_dsd, .{ .base_address = &out, .extent = 2 }), input(3));
    }
    comptime {
      for (@range(u16, 2, 4, 1)) |n| {
        @set_local_color_config(@get_color(n), .{ .routes = .{ .rx = RAMP, .tx = RAMP } });
        @initialize_queue(@get_input_queue(n), .{ .color = @get_color(n) });
        @initialize_queue(@get_output_queue(n), .{ .color = @get_color(n) });
      }
    })",
                                                   "", "wse3");
  CHECK(words_left_by(compiled, 2) == std::vector<std::uint32_t>{1, 3});
}

TEST_CASE("only SDK 1.x binds WSE-2's input queues by itself") {
  const std::string program = R"(
    const in = @get_dsd(fabin_dsd, .{ .extent = 1, .fabric_color = @get_color(1), .input_queue = @get_input_queue(3) });
    export fn read(word: *u32) void { @mov32(word, in); })";
  const CompiledCsl implied = compile_for_release(program);
  CHECK(implied.compilation.sdk == SdkVersion::v1_4);
  CHECK(implied.warnings == "");
  CHECK_CONTAINS(compile_for_release(program, "2.10").warnings,
                 "pe.csl:3:39: warning: input queue 3 is never initialised");
}

TEST_CASE("<tile_config>'s addresses are pointers only in SDK 1.0") {
  const std::string program = R"(
    const config = @import_module("<tile_config>");
    export var out: u32;
    fn main() void {
      @bitcast(*u16, @as(u16, config.addresses.TIMESTAMP_COUNTER)).* = 1234;
      out = @as(u32, @bitcast(*u16, @as(u16, config.target.addresses.TIMESTAMP_COUNTER) + 2 * @as(u16, out)).*);
    })";
  CHECK(words_left_by(compile_for_release(program, "1.0"), 1)[0] == 1234);
  CHECK_CONTAINS(compile_for_release(program).warnings,
                 "pe.csl:5:7: warning: this pointer leads to data memory");
}

TEST_CASE("a program that clearly cannot fit a PE is an error, and memcpy counts") {
  const std::string memcpy = R"(const memcpy = @import_module("<memcpy/memcpy>");)";
  const std::string data = "export var data: [45600]u8;const old: comptime_struct = .{};";
  CHECK(compile_for_release(data, "", "wse3").warnings == "");
  CHECK(compile_for_release(data + memcpy, "", "wse2").warnings == "");
  CHECK_THROWS_WITH_AS(compile_for_release(data + memcpy, "", "wse3"), doctest::Contains("4224 for memcpy"),
                       Error);

  const auto with_code = [&](int instructions) {
    return data +
           fmt::format(R"(fn main() void {{ inline for (@range(u16, {})) |_| asm volatile ("nop"); }})",
                       instructions);
  };
  CHECK_CONTAINS(compile_for_release(with_code(1000)).warnings, "may not fit");
  CHECK_THROWS_WITH_AS(compile_for_release(with_code(2000)), doctest::Contains("do not fit"), Error);
}

}  // namespace
}  // namespace tilevm::test
