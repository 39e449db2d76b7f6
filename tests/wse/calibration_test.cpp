// The timing model against published figures, measured as they were: in CSL, between two timestamps.

#include <sstream>

#include "tilevm/emulator/observer.hpp"
#include "tilevm/tests/wse/harness.hpp"

namespace tilevm::wse::testing {
namespace {

// `start` runs as a task, and takes the second timestamp itself or activates `stop`. Colour 0 loops back.
std::uint32_t cycles_of_task(std::string_view chip, std::string_view declarations, std::string_view start) {
  const std::string source = fmt::format(R"(
      const time = @import_module("<time>");
      export var before = @zeros([4]u16);
      export var after = @zeros([4]u16);
      const stop_id = @get_local_task_id(9);
      task stop() void {{ time.get_timestamp(@ptrcast(*[3]u16, &after)); }}
      {}
      task start() void {{
        time.enable_tsc();
        time.get_timestamp(@ptrcast(*[3]u16, &before));
        {}
      }}
      comptime {{
        @bind_local_task(start, @get_local_task_id(8));
        @bind_local_task(stop, stop_id);
        @activate(@get_local_task_id(8));
        @set_local_color_config(@get_color(0), .{{ .routes = .{{ .rx = RAMP, .tx = RAMP }} }});
      }}
      layout {{
        @set_rectangle(1, 1);
        @set_tile_code(0, 0);
      }})",
                                         declarations, start);
  const Outcome outcome = run_to_any_end(test::build_text("timed.csl", source, {&chip_named(chip)}));
  CHECK(outcome.fault_text() == "");
  return outcome.words("after", 1)[0] - outcome.words("before", 1)[0];
}

std::uint32_t cycles_of_statement(std::string_view chip, std::string_view declarations,
                                  const std::string& statement) {
  return cycles_of_task(chip, declarations, statement + "\n time.get_timestamp(@ptrcast(*[3]u16, &after));");
}

doctest::Approx about(double published, double tolerance) {
  return doctest::Approx(published).epsilon(tolerance).scale(0);
}

// What one more round of a loop over `i` costs on WSE-3.
double cycles_of_round(std::string_view body) {
  const auto cycles = [&](int count) {
    return cycles_of_statement(
        "wse3", R"(
        const math = @import_module("<math>");
        export var x = @constants([400]f32, 0.5);
        export var y: [400]f32;
        export var a: f32 = 2.0;)",
        fmt::format("var s = a; for (@range(u16, {})) |i| {{ {} }} a = s;", count, body));
  };
  return (cycles(300) - cycles(100)) / 200.0;
}

TEST_CASE("scalar loops take the published cycles a round") {
  CHECK(cycles_of_round("s += x[i];") == about(15, 0.01));
  CHECK(cycles_of_round("if (x[i] > s) s = x[i];") == about(16, 0.01));
  CHECK(cycles_of_round("y[i] = s * x[i] + y[i];") == about(23, 0.05));
  CHECK(cycles_of_round("s += math.exp_f32(x[i]);") == about(97, 0.1));
  CHECK(cycles_of_round("y[i] = x[i] / (1.0 + math.exp_f32(x[i]));") == about(204, 0.05));
}

TEST_CASE("loops are unrolled as far as the vendor's compiler unrolls them") {
  constexpr std::string_view arrays =
      "export var a: [256]f32; export var b: [256]f32; export var c: [16]f32;";
  CHECK(cycles_of_statement("wse3", "export var a: [16]f16; export var b: [16]f16; export var c: [16]f16;",
                            "for (@range(u16, 16)) |i| c[i] = a[i] + b[i];") < 16 * 9);
  const std::uint32_t product = cycles_of_statement("wse3", arrays, R"(
      for (@range(u16, 16)) |column| {
        var sum: f32 = 0.0;
        for (@range(u16, 16)) |k| sum += a[16 * column + k] * b[16 * k + column];
        c[column] = sum;
      })");
  CHECK(product / 256.0 == about(26, 0.1));
}

TEST_CASE("clearing 16 words in a loop takes about 516 cycles") {
  CHECK(cycles_of_statement("wse3", "export var bins: [16]u32;", "for (@range(u16, 16)) |i| bins[i] = 0;") ==
        about(10 + 516, 0.15));
}

TEST_CASE("a division takes about 50 cycles, and one of floats with a square root 140 or more") {
  constexpr std::string_view values = R"(
      const math = @import_module("<math>");
      export var whole = [2]u32{ 1000, 7 };
      export var real: f32 = 2.0;)";
  CHECK(cycles_of_statement("wse3", values, "whole[0] /= whole[1];") == about(10 + 50, 0.1));
  CHECK(cycles_of_statement("wse3", values, "real = 1.0 / math.sqrt_f32(real);") >= 10 + 140);
}

constexpr std::string_view vectors = R"(
    export var m: [2049]f32 align(16);
    export var total: f32 = 0.0;
    const first = @get_dsd(mem1d_dsd, .{ .base_address = &m, .extent = 32 });
    const second = @get_dsd(mem1d_dsd, .{ .tensor_access = |i|{32} -> m[i + 33] });)";

TEST_CASE("timestamps and vector operations take the published cycles") {
  CHECK(cycles_of_statement("wse3", vectors, "") == 10);
  CHECK(cycles_of_statement("wse3", vectors, "@fmovs(first, second);") == 32 / 4 + 15);
  CHECK(cycles_of_statement("wse2", vectors, "@fmovs(first, second);") == 32 / 2 + 14);
  CHECK(cycles_of_statement("wse3", vectors, "@fmacs(first, first, second, total);") == about(32 + 15, 0.03));
  CHECK(cycles_of_statement("wse3", vectors, "@fadds(&total, total, first);") == about(2 * 32 + 15, 0.03));
  CHECK(cycles_of_statement(
            "wse3", R"(
            export var halves: [32]f16;
            export var total: f16 = 0.0;)",
            "@faddh(&total, total, @get_dsd(mem1d_dsd, .{ .base_address = &halves, .extent = 32 }));") ==
        about(2 * 32 + 15, 0.03));
}

TEST_CASE("scalar code waits for the end of a vector operation") {
  const std::string squares = "var x = total; for (@range(u16, 100)) |_| x *= x; total = x;";
  const std::string copy = "@fmovs(first, second);";
  const auto cycles = [](const std::string& statement) {
    return cycles_of_statement("wse3", vectors, statement) - 10;
  };
  CHECK(cycles(copy + squares) == cycles(copy) + cycles(squares));
}

// A published stencil's time grows by 26 cycles for each such row of 50, where 25 would do.
TEST_CASE("each row of a mem4d operand starts a new group of SIMD lanes") {
  const auto cycles = [](int rows) {
    return cycles_of_statement("wse3",
                               fmt::format(R"(
        export var a: [50, 53]f32 align(16);
        export var b: [50, 53]f32 align(16);
        const sum = @get_dsd(mem4d_dsd, .{{ .tensor_access = |i, j|{{{0}, 50}} -> a[i, j] }});
        const term = @get_dsd(mem4d_dsd, .{{ .tensor_access = |i, j|{{{0}, 50}} -> b[i, j] }});)",
                                           rows),
                               "@fadds(sum, sum, term);");
  };
  CHECK(cycles(50) - cycles(10) == 40 * 26);
}

// The same stencil sends and receives four edges of n elements while it computes, and loses 8n cycles.
TEST_CASE("every element that a microthread sends or receives takes a cycle from a vector operation") {
  const auto cycles = [](int count) {
    return cycles_of_statement("wse3",
                               fmt::format(R"(
        export var m: [1000]f32;
        export var edge: [2, {0}]f32;
        const all = @get_dsd(mem1d_dsd, .{{ .base_address = &m, .extent = 1000 }});
        const sent = @get_dsd(mem1d_dsd, .{{ .tensor_access = |i|{{{0}}} -> edge[0, i] }});
        const received = @get_dsd(mem1d_dsd, .{{ .tensor_access = |i|{{{0}}} -> edge[1, i] }});
        const away = @get_dsd(fabout_dsd, .{{ .extent = {0}, .output_queue = @get_output_queue(2) }});
        const back = @get_dsd(fabin_dsd, .{{ .extent = {0}, .input_queue = @get_input_queue(3) }});
        comptime {{
          @initialize_queue(@get_output_queue(2), .{{ .color = @get_color(0) }});
          @initialize_queue(@get_input_queue(3), .{{ .color = @get_color(0) }});
        }})",
                                           count),
                               R"(
        @fmovs(away, sent, .{ .async = true });
        @fmovs(received, back, .{ .async = true });
        @fmuls(all, all, 2.0);)");
  };
  CHECK(cycles(150) - cycles(50) == 2 * 100);
}

TEST_CASE("@map costs a cycle a call, and a loop that moves a DSD 33 to 35") {
  const auto per_call = [](std::string_view declarations, std::string_view statement) {
    const auto cycles = [&](int calls) {
      return cycles_of_statement("wse3", fmt::format("{} const calls = {}; {}", vectors, calls, declarations),
                                 std::string(statement));
    };
    return (cycles(60) - cycles(40)) / 20.0 - 32;
  };
  CHECK(per_call(R"(
            const d = @get_dsr(dsr_dest, 2);
            const s0 = @get_dsr(dsr_src0, 2);
            const s1 = @get_dsr(dsr_src1, 2);
            fn add_column(factor: f32) void { @fmacs(d, s0, s1, factor); })",
                 R"(
            @load_to_dsr(d, first);
            @load_to_dsr(s0, first);
            @load_to_dsr(s1, second, .{ .save_address = true });
            @map(add_column, @get_dsd(mem1d_dsd, .{ .base_address = &m, .extent = calls }));)") == 1);
  CHECK(per_call("", R"(
            var column = second;
            for (@range(u16, calls)) |k| {
              @fmacs(first, first, column, m[k]);
              column = @increment_dsd_offset(column, 32, f32);
            })") == about(34, 0.1));
}

TEST_CASE("an asynchronous send of 32 words and its task take 50 cycles on WSE-3") {
  const std::string declarations = std::string(vectors) + R"(
      const queue = @get_output_queue(2);
      const away = @get_dsd(fabout_dsd, .{ .extent = 32, .output_queue = queue });
      comptime {
        @initialize_queue(queue, .{ .color = @get_color(1) });
        @set_local_color_config(@get_color(1), .{ .routes = .{ .rx = RAMP, .tx = EAST } });
      })";
  CHECK(cycles_of_task("wse3", declarations,
                       "@fmovs(away, first, .{ .async = true, .activate = stop_id });") == about(50, 0.03));
}

TEST_CASE("an asynchronous send's first wavelet is on the link after 7 cycles on WSE-3") {
  struct Times : Observer {
    void instruction(const Step& step) override {
      if (step.core == 0 && ++instructions == 2) last_dsr_load = step.cycle;
      for (const Effect& effect : step.effects)
        if (effect.kind == Effect::Kind::receive) arrival = step.cycle;
    }
    int instructions = 0;
    Cycle last_dsr_load = 0;
    Cycle arrival = 0;
  } times;
  const std::string data = "fabout away, 2, 0, 1\n fabin back, 0, 0, 1\n mem1d value, out, 1";
  const auto image = build(
      wafer(2,
            {program("unary v.mov32, away, value, ASYNC", data), program("unary v.mov32, value, back", data)},
            ".route 0, 0, 0, rx=R tx=E\n.route 1, 0, 0, rx=W tx=R"),
      "wse3");
  REQUIRE(!make_wafer(image)->launch({.entry = "main"}, {.observer = &times}).fault);
  // In the published trace the send is dispatched 4 cycles after its last DSR load. From the link, the
  // wavelet has a hop of 2 cycles and a ramp of 3 to go.
  CHECK(times.arrival - times.last_dsr_load == 4 + 7 + 2 + 3);
}

// The published task keeps four statistics of its wavelets and counts them, in about 20 instructions. The
// model is 15% slower than that.
TEST_CASE("a data task that keeps running statistics repeats about every 40 cycles on WSE-3") {
  const auto cycles = [](int count) {
    return cycles_of_task("wse3",
                          fmt::format(R"(
        export var samples = @constants([{0}]f32, 0.5);
        export var sum: f32;
        export var squares: f32;
        export var most: f32;
        export var least: f32;
        export var seen: u32;
        task observe(sample: f32) void {{
          sum += sample;
          squares += sample * sample;
          if (sample > most) most = sample;
          if (sample < least) least = sample;
          seen += 1;
          if (seen == {0}) @activate(stop_id);
        }}
        const all = @get_dsd(mem1d_dsd, .{{ .base_address = &samples, .extent = {0} }});
        const away = @get_dsd(fabout_dsd, .{{ .extent = {0}, .output_queue = @get_output_queue(2) }});
        comptime {{
          @initialize_queue(@get_output_queue(2), .{{ .color = @get_color(0) }});
          @initialize_queue(@get_input_queue(3), .{{ .color = @get_color(0) }});
          @bind_data_task(observe, @get_data_task_id(@get_input_queue(3)));
        }})",
                                      count),
                          "@fmovs(away, all, .{ .async = true });");
  };
  CHECK((cycles(100) - cycles(50)) / 50.0 == about(40, 0.16));
}

TEST_CASE("a data task that forwards its wavelet repeats every 9 to 12 cycles on WSE-3") {
  const auto cycles = [](int count) {
    const auto image = build(
        wafer(2,
              {program("unary v.mov32, away, values",
                       fmt::format("fabout away, 2, 0, {0}\n mem1d values, out, {0}", count)),
               program(
                   "setcfg zero, INPUT_QUEUES, zero\n bind.data 0, relay\n jump r23\n relay: send onward, r0",
                   "fabout onward, 2, 1, 1")},
              ".route 0, 0, 0, rx=R tx=E\n.route 1, 0, 0, rx=W tx=R\n.route 1, 0, 1, rx=R tx=E"),
        "wse3");
    return run_to_any_end(image).statistics.cycles;
  };
  const std::uint64_t period = (cycles(60) - cycles(20)) / 40;
  CHECK(period >= 9);
  CHECK(period <= 12);
}

TEST_CASE("a loop of six one-element operations on loaded DSRs takes about the published cycles") {
  const auto round = [](std::string_view chip) {
    const auto cycles = [&](int count) {
      return cycles_of_statement(chip, R"(
          export var a: [1]f32;
          export var b: [1]f32;
          const dest = @get_dsr(dsr_dest, 1);
          const first = @get_dsr(dsr_src0, 1);
          const second = @get_dsr(dsr_src1, 1);
          comptime {
            @load_to_dsr(dest, @get_dsd(mem1d_dsd, .{ .tensor_access = |i|{1} -> a[i] }));
            @load_to_dsr(first, @get_dsd(mem1d_dsd, .{ .tensor_access = |i|{1} -> a[i] }));
            @load_to_dsr(second, @get_dsd(mem1d_dsd, .{ .tensor_access = |i|{1} -> b[i] }));
          })",
                                 fmt::format("for (@range(u16, {0})) |_| {{ {1} {1} {1} {1} {1} {1} }}",
                                             count, "@fadds(dest, first, second);"));
    };
    return (cycles(300) - cycles(100)) / 200.0;
  };
  // The published counts are 12 to 16 on WSE-2, and 17 to 23 on WSE-3, which the model falls just short of.
  CHECK(round("wse2") == about(14, 0.15));
  CHECK(round("wse3") == about(17, 0.15));
}

using Row = std::vector<std::string>;

std::uint32_t operation_cycles(const Row& row) {
  const std::string& builtin = row[1];
  std::string declarations =
      fmt::format("const T = {};\n export var s: T = 2.0;\n", builtin.ends_with('h') ? "f16" : "f32");
  for (const auto& [name, offset] : {std::pair{"a", row[6]}, {"b", row[7]}, {"c", row[8]}})
    if (!offset.empty())
      declarations += fmt::format(
          "export var {0}: [{1} + 8]T align(16);\n"
          "const {0}_dsd = @get_dsd(mem1d_dsd, .{{ .tensor_access = |i|{{{1}}} -> {0}[{2} * i + {3}] }});\n",
          name, row[4], row[5], offset);
  const bool has_scalar = builtin.starts_with("fmul") || builtin.starts_with("fmac");
  return cycles_of_statement("wse2", declarations,
                             fmt::format("@{}(c_dsd, a_dsd{}{});", builtin, row[7].empty() ? "" : ", b_dsd",
                                         has_scalar ? ", s" : ""));
}

std::uint32_t loopback_cycles(const Row& row) {
  return cycles_of_task("wse2",
                        fmt::format(R"(
      var x: [{0}]f32;
      export var y: [{0}]f32;
      const x_dsd = @get_dsd(mem1d_dsd, .{{ .base_address = &x, .extent = {0} }});
      const y_dsd = @get_dsd(mem1d_dsd, .{{ .base_address = &y, .extent = {0} }});
      const away = @get_dsd(fabout_dsd, .{{ .fabric_color = @get_color(0), .extent = {0}, .output_queue = @get_output_queue(1) }});
      const back = @get_dsd(fabin_dsd, .{{ .fabric_color = @get_color(0), .extent = {0}, .input_queue = @get_input_queue(2) }});)",
                                    row[1]),
                        "@fmovs(away, x_dsd, .{ .async = true });\n @fmovs(y_dsd, back, .{ .async = true, "
                        ".activate = stop_id });");
}

// Over the rows that the vendor's simulator produced.
double mean_error(const std::string& file, std::size_t measured_field, std::uint32_t (*ours)(const Row&)) {
  int rows = 0;
  double sum = 0;
  double worst = 0;
  for (const std::string& line : source_lines(test::reference_path("hardware/" + file))) {
    if (line.find("vendor-sim") == std::string::npos) continue;
    std::istringstream fields(line);
    Row row;
    for (std::string field; std::getline(fields, field, ',');) row.push_back(field);
    const double measured = std::stod(row[measured_field]);
    const double error = std::abs(ours(row) - measured) / measured;
    ++rows;
    sum += error;
    worst = std::max(worst, error);
  }
  REQUIRE(rows > 10);
  MESSAGE(fmt::format("{}: {} rows, mean error {:.2f}%, worst {:.2f}%", file, rows, 100 * sum / rows,
                      100 * worst));
  return sum / rows;
}

TEST_SUITE("reference") {
  TEST_CASE("WSE-2 is close to the vendor's simulator, within a point of the manual's errors") {
    CHECK(std::abs(mean_error("wse2_dsd_ops.csv", 9, operation_cycles) - 0.010) <= 0.01);
    CHECK(std::abs(mean_error("wse2_ramp_loopback.csv", 2, loopback_cycles) - 0.072) <= 0.01);
  }
}

}  // namespace
}  // namespace tilevm::wse::testing
