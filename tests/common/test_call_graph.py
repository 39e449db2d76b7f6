"""A profile's call graph, and how it charges the libraries' cycles to the user's lines."""

import re
import shutil
from collections import Counter
from pathlib import Path

import pytest
from profiles import profile_of, profile_on_every_engine, steps_of

# A lone tasklet issues an instruction in every 11 cycles, and a lone worker in every 6.
DPU_ROUND = 11
IPU_ROUND = 6

ARITHMETIC = """\
#include <barrier.h>
BARRIER_INIT(gate, NR_TASKLETS);
volatile float x = 1.5f, zero, result;
volatile long long wide = 123456789012345, quotient;
static inline void scale(void) {
  result = x * x;
}
int main(void) {
  for (int round = 0; round < 20; ++round) {
    result = zero * zero;
    scale();
    quotient = wide / (round + 3);
    barrier_wait(&gate);
  }
}
"""


def users_line_of_each_step(steps, file):
    """Library code that calls nothing back works for the last line of the user's that its thread ran."""
    latest = {}
    for step in steps:
        thread = step["core"], step["thread"]
        if step["function"] == "__bootstrap":
            continue
        if step["file"] == file:
            latest[thread] = f"{file}:{step['line']}"
        yield latest[thread]


@pytest.mark.parametrize("tasklets", [1, 13])
def test_called_library_code_is_charged_to_the_line_that_calls_it(tilevm, tasklets):
    arguments = [tilevm.write("k.c", ARITHMETIC), f"-DNR_TASKLETS={tasklets}"]
    expected = Counter(users_line_of_each_step(steps_of(tilevm, *arguments), "k.c"))
    profile = profile_on_every_engine(tilevm, *arguments)
    lines = {place: row for place, row in profile.lines.items() if place.startswith("k.c")}
    assert {place: row.executions for place, row in lines.items()} == expected
    if tasklets == 1:
        assert {place: row.cycles / DPU_ROUND for place, row in lines.items()} == expected
    else:
        assert lines["k.c:13"].causes["lock"] == profile.lines["(total)"].causes["lock"] > 0

    # Both lines call the function equally often, but it is done sooner with zeros.
    quick = profile.graph["__mulsf3 (library): called by main at k.c:10"]
    slow = profile.graph["__mulsf3 (library): called by scale at k.c:6"]
    assert quick.calls == slow.calls == 20 * tasklets
    assert slow.total > 2 * quick.total
    assert profile.graph["main: calls scale at k.c:11, inlined"].total == lines["k.c:6"].cycles


RECURSION = """\
#define APART __attribute__((noinline, disable_tail_calls))
volatile int sink;
APART void leaf(void) { sink = 1; }
APART int fib(int n) {
  if (n < 2) return leaf(), n;
  int first = fib(n - 1);
  return first + fib(n - 2) + sink;
}
void odd(int n);
APART void even(int n) { if (n) odd(n - 1); else leaf(); }
APART void odd(int n) { if (n) even(n - 1); }
int main(void) {
  sink = fib(DEPTH);
  even(8 + sink * 0);
}
"""


@pytest.mark.parametrize("depth, calls, leaves", [(10, 177, 89), (18, 8361, 4181)])
def test_a_recursion_counts_once(tilevm, depth, calls, leaves):
    source = tilevm.write("k.c", RECURSION)
    graph = profile_on_every_engine(tilevm, source, f"-DDEPTH={depth}", "-DSTACK_SIZE_DEFAULT=4096").graph
    assert graph["fib"].calls == calls and graph["leaf"].calls == leaves + 1
    assert graph["fib: calls fib at k.c:6"].calls == graph["fib: calls fib at k.c:7"].calls == calls // 2
    leaf = graph["leaf"].total // (leaves + 1)
    assert graph["fib"].total == graph["fib"].own + leaves * leaf == graph["main: calls fib at k.c:13"].total
    assert (graph["even"].calls, graph["odd"].calls) == (5, 4)
    assert graph["even"].total == graph["even"].own + graph["odd"].own + leaf
    # All but the outermost `even` runs within `odd`, and the five differ little.
    outermost = graph["even"].total - graph["odd"].total
    assert outermost == pytest.approx(graph["even"].own / 5, abs=2 * DPU_ROUND)
    assert graph["main"].total == graph["main"].own + graph["fib"].total + graph["even"].total


# `first` jumps to the function just after it, which jumps through a register to one that begins with a loop.
TAIL_CALLS = """\
.globl _start, first, second, third, fourth, fifth
_start:
  setzi $m5, 2999
1:
  call $lr, first
  call $lr, fourth
  brnzdec $m5, 1b
  exitz $mzero
first:
  setzi $m0, 3
  bri second
second:
  setzi $m1, third
  br $m1
third:
  brnzdec $m0, third
  br $lr
fourth:
  nop
fifth:
  br $lr
"""


@pytest.mark.parametrize("workers", [1, 6])
def test_tail_calls_on_the_ipu(tilevm, workers):
    source = tilevm.write("k.S", TAIL_CALLS)
    graph = profile_on_every_engine(tilevm, source, "--target=ipu", f"--workers={workers}").graph
    instructions = {
        "_start: calls first at k.S:5": 2 + 2 + 5,
        "first: calls second at k.S:11, as a tail call": 2 + 5,
        "second: calls third at k.S:14, as a tail call": 5,
        "_start: calls fourth at k.S:6": 2,
        "fourth: calls fifth by running on into it": 1,
    }
    for edge, count in instructions.items():
        assert graph[edge].total == 3000 * IPU_ROUND * count
        assert graph[edge].calls == (0 if "running on" in edge else 3000 * workers)


# The table's last case begins just after the recursive call, where that call also returns.
SWITCH = """\
.text
.globl __bootstrap, walk
__bootstrap:
  move r22, 1024
  move r0, 3
  call r23, walk
  stop
walk:
  sw r22, 0, r23
  add r22, r22, 4
  move r1, .Ljoin
  jz r0, .Lswitch
  add r0, r0, -1
  call r23, walk
.Ljoin:
  add r22, r22, -4
  lw r23, r22, 0
  jump r23
.Lswitch:
  jump r1
"""


def test_a_jump_to_a_return_address_is_not_always_a_return(tilevm):
    graph = profile_on_every_engine(tilevm, tilevm.write("k.S", SWITCH), "--target=dpu").graph
    assert graph["walk"].total == DPU_ROUND * (3 * 9 + 8)
    assert graph["walk: calls walk at k.S:14"].total == DPU_ROUND * (2 * 9 + 8)


def test_too_many_call_paths_leave_a_profile_without_callers(tilevm):
    levels = "".join(
        f"APART void f{n}(void) {{ f{n - 1}(); f{n - 1}(); f{n - 1}(); }}\n" for n in range(1, 9)
    )
    text = RECURSION.splitlines()[0] + "\nvolatile int sink;\n"
    text += f"APART void f0(void) {{ {'sink = 1; ' * 200}}}\n{levels}int main(void) {{ f8(); }}\n"
    profile = profile_on_every_engine(tilevm, tilevm.write("k.c", text))
    assert "too many call paths" in profile.reasons[-1]
    # `f0` sets a register, stores it 200 times, and returns.
    assert profile.functions["f0"].executions == 3**8 * 202
    assert not any("called by" in row for row in profile.graph)


# Each PE starts a short transfer, and when that is done a long one. Both outlast the call that starts them.
MICROTHREADS = """\
param sends: bool;
const link = @get_color(0);
const queue = @get_input_queue(2);
const second_id = @get_local_task_id(10);
const first_id = @get_local_task_id(11);
var data = @zeros([3000]f32);
const all = @get_dsd(mem1d_dsd, .{ .base_address = &data, .extent = 3000 });
const outgoing = @get_dsd(fabout_dsd, .{ .extent = 3000, .output_queue = @get_output_queue(2),
    .fabric_color = link });
const incoming = @get_dsd(fabin_dsd, .{ .extent = 3000, .input_queue = queue });
var is_second = false;
noinline fn start(count: u16) void {
  const part = @set_dsd_length(all, count);
  if (sends) @fmovs(@set_dsd_length(outgoing, count), part, .{ .async = true, .activate = second_id })
  else @fmovs(part, @set_dsd_length(incoming, count), .{ .async = true, .activate = second_id });
}
task first() void { start(1000); is_second = true; }
task second() void { if (is_second) start(3000); is_second = false; }
comptime {
  if (!sends) @initialize_queue(queue, .{ .color = link });
  @bind_local_task(first, first_id);
  @bind_local_task(second, second_id);
  @activate(first_id);
}
"""

PAIR = """\
layout {
  @set_rectangle(2, 1);
  for (@range(u16, 2)) |x| @set_tile_code(x, 0, "pe.csl", .{ .sends = x == 0 });
  @set_color_config(0, 0, @get_color(0), .{ .routes = .{ .rx = .{RAMP}, .tx = .{EAST} } });
  @set_color_config(1, 0, @get_color(0), .{ .routes = .{ .rx = .{WEST}, .tx = .{RAMP} } });
}
"""


def test_a_microthread_is_charged_to_the_calls_that_started_it(tilevm):
    tilevm.write("pe.csl", MICROTHREADS)
    graph = profile_on_every_engine(tilevm, tilevm.write("layout.csl", PAIR)).graph
    # A link carries a wavelet in each cycle.
    assert 1000 < graph["first: calls start at pe.csl:17"].total < 1100
    assert 3000 < graph["second: calls start at pe.csl:18"].total < 3100
    assert (graph["first"].calls, graph["second"].calls, graph["start"].calls) == (2, 4, 4)


def test_a_librarys_file_is_told_from_the_users_of_the_same_name(tilevm):
    profile = profile_of(tilevm, "kernels/wse/summa")
    files = {place.split(":")[0] for place in profile.lines if "pe.csl" in place}
    assert {file.split("/")[-2] for file in files} == {"<collectives_2d", "summa"}
    assert "row.take_step (library)" in profile.graph and "accumulate" in profile.graph


@pytest.mark.parametrize("folder", ["runtime/device", "dpu-rt/src/syslib", "share/tilevm/device/dpu/lib"])
def test_a_users_file_is_the_users_whatever_its_folder_is_called(tilevm, folder):
    source = tilevm.write(f"{folder}/k.c", ARITHMETIC)
    profile = profile_of(tilevm, source)
    assert f"main: calls __mulsf3 at {source}:10" in profile.graph and "main" in profile.graph
    # The checker keeps quiet about the library's own reads.
    tilevm.write(source, "int main(void) {\n  volatile int unset[8];\n  if (unset[5]) unset[0] = 1;\n}\n")
    assert f"{source}:3" in tilevm("run", source, "--check", status=3).stderr


def test_the_library_of_an_image_from_another_installation_is_known(tilevm):
    shutil.copytree(Path(__file__).parents[1] / "formats/version1/dpu", tilevm.path / "kept")
    profile = profile_of(tilevm, "kept")
    assert any(re.fullmatch(r"__mulsi3 \(library\): called by .*program.c:\d+", row) for row in profile.graph)
    assert {place.split(":")[0] for place in profile.lines if "<" in place} == {"<lib/start.S>"}


def test_the_page_does_not_grow_with_the_launches(tilevm):
    tilevm.write("k.c", "int main(void) { return 0; }\n")
    sizes = []
    for launches in [100, 10_000]:
        tilevm.write("run.toml", f'sources = ["k.c"]\n[[launch]]\nrepeat = {launches}\n')
        assert profile_of(tilevm, ".", "--report", "page.html").graph["main"].calls == launches
        sizes.append(len(tilevm.read("page.html")))
    assert sizes[1] < 1.1 * sizes[0]


@pytest.mark.parametrize("attribute", ["noinline", "always_inline"])
def test_functions_of_one_name_in_two_files_are_told_apart(tilevm, attribute):
    def helper(nops):
        return f'__attribute__(({attribute})) static void helper(void) {{ __asm__("{"nop;" * nops}"); }}\n'

    first = tilevm.write("a.c", helper(10) + "void other(void); int main() { helper(); other(); }")
    second = tilevm.write("b.c", helper(30) + "void other(void) { helper(); }")
    profile = profile_of(tilevm, first, second)
    returns = int(attribute == "noinline")
    assert profile.functions["helper (a.c)"].executions == 10 + returns
    assert profile.functions["helper (b.c)"].executions == 30 + returns
    how = "" if returns else ", inlined"
    assert sorted(row for row in profile.graph if row.startswith("helper")) == [
        "helper (a.c)",
        f"helper (a.c): called by main at a.c:2{how}",
        "helper (b.c)",
        f"helper (b.c): called by other at b.c:2{how}",
    ]


@pytest.mark.parametrize("attribute", ["noinline", "inline"])
def test_each_instance_of_a_csl_module_has_its_own_functions(tilevm, attribute):
    tilevm.write("m.csl", f"param k: i16;\nvar sum: i16 = 0;\n{attribute} fn bump() void {{ sum += k; }}\n")
    source = """const named = @import_module("m.csl", .{ .k = 1 });
    const pair = .{ @import_module("m.csl", .{ .k = 2 }), @import_module("m.csl", .{ .k = 3 }) };
    export fn main() void { named.bump(); pair[0].bump(); pair[1].bump(); }
    layout { @set_rectangle(1, 1); @set_tile_code(0, 0); }"""
    functions = profile_of(tilevm, tilevm.write("pe.csl", source)).functions
    assert {name for name in functions if "bump" in name} == {"named.bump", "pair.bump", "pair_2.bump"}
