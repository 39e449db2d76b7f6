// Each program has a bug on the line marked BUG. Putting the fix in that line's place makes its clean twin.

#include <algorithm>

#include "tilevm/tests/wse/harness.hpp"

namespace tilevm::wse::testing {
namespace {

// One PE whose colour 0 loops back. The tasks `start` and `next` are the case's own.
constexpr std::string_view rest_of_program = R"(
export var a = @constants([32]f32, 1.0);
export var b = @zeros([32]f32);
export var result: f32 = 0.0;
export var count: u16 = 32;
const a_dsd = @get_dsd(mem1d_dsd, .{ .base_address = &a, .extent = 32 });
const b_dsd = @get_dsd(mem1d_dsd, .{ .base_address = &b, .extent = 32 });
const away = @get_dsd(fabout_dsd, .{ .fabric_color = @get_color(0), .extent = 32, .output_queue = @get_output_queue(2) });
const back = @get_dsd(fabin_dsd, .{ .fabric_color = @get_color(0), .extent = 32, .input_queue = @get_input_queue(3) });
var moving = a_dsd;
var either = a_dsd;
const dsr = @get_dsr(dsr_src1, 4);
const reversed = @get_dsd(mem1d_dsd, .{ .base_address = &b[31], .extent = 32, .stride = -1 });
const colours = @import_module("<tile_config>").color_config;
const next_id = @get_local_task_id(9);
comptime {
  @bind_local_task(start, @get_local_task_id(8));
  @bind_local_task(next, next_id);
  @activate(@get_local_task_id(8));
  @set_local_color_config(@get_color(0), .{ .routes = .{ .rx = RAMP, .tx = RAMP } });
}
layout {
  @set_rectangle(1, 1);
  @set_tile_code(0, 0);
}
)";

struct Bug {
  const char* name;
  // The bodies of the two tasks, which have "BUG" once between them.
  std::string start, next;
  std::string bug, fix;
  const char* finding;
  bool has_line = true;
};

const std::string send = "@fmovs(away, a_dsd, .{ .async = true });\n";
const std::string receive = "@fmovs(b_dsd, back, .{ .async = true, .activate = next_id });\n";
const std::string turn_route_off =
    "colours.reset_routes(colours.get_color_config_addr(@get_color(0)), .{ .rx = WEST, .tx = RAMP });";

const Bug bugs[] = {
    {"reading what is still arriving", send + receive + "BUG", "result += b[0];", "result = b[0];", "",
     "data race on 'b'"},
    {"changing what is still being sent", send + receive + "BUG", "a[0] = 2.0;", "a[31] = 2.0;", "",
     "data race on 'a'"},
    {"a vector operation on what is still arriving", send + receive + "BUG", "", "@fadds(b_dsd, b_dsd, 1.0);",
     "", "data race on 'b'"},
    {"waiting for the send in place of the receive",
     "@fmovs(away, a_dsd, .{ .async = true, .activate = next_id });\n"
     "@fmovs(b_dsd, back, .{ .async = true });",
     "BUG", "result = b[31];", "result = a[31];", "data race on 'b'"},
    {"a destination that is too short", "BUG", "", "@fmovs(@increment_dsd_offset(b_dsd, 1, f32), 1.0);",
     "@fmovs(b_dsd, 1.0);", "past the end of 'b'"},
    {"a descriptor that is moved past its array at comptime", "BUG", "",
     "@fmovs(b_dsd, @increment_dsd_offset(a_dsd, 32, f32));", "@fmovs(b_dsd, a_dsd);",
     "128 bytes past the end of 'a'"},
    {"a descriptor that is moved before its array at run time", "BUG", "",
     "@fmovs(@increment_dsd_offset(b_dsd, -@as(i16, count), f32), 1.0);",
     "@fmovs(@increment_dsd_offset(b_dsd, 32 - @as(i16, count), f32), 1.0);", "128 bytes before 'b'"},
    {"a descriptor in a variable that walks off its array", "moving = @set_dsd_length(moving, 1);\n BUG", "",
     "for (@range(u16, count + 1)) |_| { @fadds(&result, result, moving); moving = "
     "@increment_dsd_offset(moving, 1, f32); }",
     "for (@range(u16, count)) |_| { @fadds(&result, result, moving); moving = @increment_dsd_offset(moving, "
     "1, f32); }",
     "4 bytes past the end of 'a'"},
    {"sending from past an array",
     "moving = @increment_dsd_offset(moving, @as(i16, count), f32);\n" + receive + "BUG", "",
     "@fmovs(away, moving, .{ .async = true });",
     "@fmovs(away, @increment_dsd_offset(moving, -32, f32), .{ .async = true });", "past the end of 'a'"},
    {"a DSR that has saved an address past its array",
     "@load_to_dsr(dsr, a_dsd, .{ .save_address = true });\n @fmovs(b_dsd, dsr);\n BUG", "",
     "@fmovs(b_dsd, dsr);", "@set_dsr_base_addr(dsr, &b); @fmovs(a_dsd, dsr);", "past the end of 'a'"},
    {"mapping over a descriptor that is past its array",
     "moving = @increment_dsd_offset(moving, @as(i16, count), f32);\n BUG", "", "@map(same, moving, b_dsd);",
     "@map(same, @set_dsd_length(moving, 0), b_dsd);", "past the end of 'a'"},
    {"a descriptor that runs past a local array", "var local: [32]f32;\n BUG", "",
     "@fmovs(@get_dsd(mem1d_dsd, .{ .base_address = &local, .extent = count + 1 }), 1.0);",
     "@fmovs(@get_dsd(mem1d_dsd, .{ .base_address = &local, .extent = count }), 1.0);",
     "past the end of a local variable"},
    {"a descriptor that serves two arrays in turn",
     "@fmovs(either, 2.0);\n either = @set_dsd_base_addr(either, &b);\n BUG", "",
     "@fmovs(@increment_dsd_offset(either, 1, f32), 1.0);", "@fmovs(either, 1.0);", "past the end of 'b'"},
    {"a stride that is too long", "BUG", "", "@fmovs(b_dsd, @set_dsd_stride(a_dsd, 2));",
     "@fmovs(b_dsd, @set_dsd_stride(a_dsd, 1));", "past the end of 'a'"},
    {"walking backwards from the start", "BUG", "",
     "@fmovs(@set_dsd_length(@set_dsd_stride(b_dsd, -1), 2), 1.0);",
     "@fmovs(@set_dsd_length(@set_dsd_stride(b_dsd, -1), 1), 1.0);", "before 'b'"},
    {"receiving into too little room", send + "BUG", "",
     "@fmovs(@increment_dsd_offset(b_dsd, 1, f32), back, .{ .async = true });",
     "@fmovs(b_dsd, back, .{ .async = true });", "past the end of 'b'"},
    {"a local array that is partly written",
     "var local: [40]f32;\n for (@range(u16, count)) |i| { local[i] = a[i]; }\n BUG", "",
     "result = local[count];", "result = local[count - 1];", "which was never written"},
    {"an index past a global array", "BUG", "", "b[count] = 1.0;", "b[count - 1] = 1.0;",
     "past the end of 'b'"},
    {"a loop that reads one element too many", "BUG", "",
     "for (@range(u16, count + 1)) |i| { result += a[i]; }",
     "for (@range(u16, count)) |i| { result += a[i]; }", "past the end of 'a'"},
    {"using an element from past the end", "BUG", "",
     "const ahead = a[count]; if (ahead > 1.0) result = 1.0;",
     "const ahead = a[count]; if (ahead > 1.0 and count < 32) result = ahead;", "past the end of 'a'"},
    {"an index past a local array", "var local: [32]f32;\n BUG\n result = local[count - 1];", "",
     "for (@range(u16, count + 1)) |i| { local[i] = result + @as(f32, i); }",
     "for (@range(u16, count)) |i| { local[i] = result + @as(f32, i); }", "past the end of a local variable"},
    {"receiving into a buffer ahead of its sending", "BUG", "",
     "@fmovs(away, b_dsd, .{ .async = true }); @fmovs(reversed, back, .{ .async = true });",
     "@fmovs(away, b_dsd, .{ .async = true }); @fmovs(b_dsd, back, .{ .async = true });", "data race on 'b'"},
    {"changing a route under what is being sent", send + receive + "BUG", turn_route_off, turn_route_off, "",
     "the route of colour 0 changes"},
    {"two sends on one microthread",
     "@fmovs(b_dsd, back, .{ .async = true });\n const half = @set_dsd_length(a_dsd, 16);\n"
     "@fmovs(away, half, .{ .async = true, .activate = next_id });\n BUG",
     "if (count == 32) @fmovs(away, @set_dsd_length(a_dsd, 16), .{ .async = true });",
     "count = 0; @fmovs(away, half, .{ .async = true });", "", "microthread 2"},
    {"sending more than is received", send + "BUG", "", "@fmovs(b_dsd, @set_dsd_length(back, 30));",
     "@fmovs(b_dsd, back);", "2 wavelets of colour 0 lie unread", false},
    {"recursion without end", "BUG", "", "result = deep(count + 30000);", "result = deep(count);",
     "the stack has overflowed", false},
};

constexpr std::string_view callees =
    "fn same(value: f32) f32 { return value; }\n"
    "fn deep(n: u16) f32 { if (n == 0) return 1.0; return a[0] / deep(n - 1); }\n";

TEST_CASE("--check finds each planted bug, and nothing in its twin") {
  const test::Workspace workspace;
  for (const Bug& bug : bugs) {
    INFO(std::string(bug.name));
    const std::string source = fmt::format("task start() void {{\n{}\n}}\ntask next() void {{\n{}\n}}\n{}{}",
                                           bug.start, bug.next, callees, rest_of_program);
    const std::size_t place = source.find("BUG");
    const auto check_with = [&](const std::string& line) {
      workspace.write("pe.csl", std::string(source).replace(place, 3, line));
      return workspace.tilevm({"run", "pe.csl", "--check"});
    };
    const ProcessResult caught = check_with(bug.bug);
    CHECK(caught.status == 3);
    CHECK_CONTAINS(caught.err, bug.finding);
    if (bug.has_line)
      CHECK_CONTAINS(caught.err,
                     fmt::format("pe.csl:{}:", 1 + std::ranges::count(source.substr(0, place), '\n')));
    const ProcessResult twin = check_with(bug.fix);
    INFO(twin.err);
    CHECK(twin.status == 0);
  }
}

}  // namespace
}  // namespace tilevm::wse::testing
