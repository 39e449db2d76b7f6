"""The debugger, by scripts and on a terminal."""

import os
import pty
import re
import select
import subprocess

import pytest

PROGRAM = """\
#include <defs.h>
struct { short id; float weights[2]; } items[2] = {{7, {0.5f, 2}}, {-1}};
volatile int total, *volatile stray = (int*)0x20000;
__attribute__((noinline)) void add(int amount) {
  total += amount;
}
int main(void) {
  if (me() != 0) return items[total & 1].id;
  add(1);
  add(10);
  add(100);
  return FAULT ? *stray : total;
}
"""


def debug(tilevm, commands, *arguments, status=0):
    """What each command printed, after what came before the first."""
    source = tilevm.write("sum.c", PROGRAM)
    result = tilevm(
        "debug", source, "-DFAULT=0", *arguments, commands=commands.replace("; ", "\n"), status=status
    )
    return [
        part.partition("\n")[2] if index else part
        for index, part in enumerate(result.stdout.split("(tilevm) "))
    ]


def test_a_breakpoint_is_in_every_function_of_its_name(tilevm):
    helper = "static int helper(int x) { return x + 1; }\n"
    tilevm.write("a.c", helper + "int other(void);\nint main(void) { return helper(1) + other(); }\n")
    tilevm.write("b.c", helper + "int other(void) { return helper(2); }\n")
    shown = tilevm("debug", "a.c", "b.c", "-O0", commands="break helper\ncontinue\ncontinue").stdout
    assert re.findall(r"helper at (\w\.c):1\n1", shown) == ["a.c", "b.c"]


def test_breakpoints_stepping_and_printing(tilevm):
    out = debug(
        tilevm,
        "break sum.c:10; continue; print total; next; p total; step; bt; finish; p/x total; "
        "print items; p items[0].weights[1]; info registers; x/2dh items; continue",
    )
    assert out[1] == "Breakpoint 1 at sum.c:10\n"
    assert re.match(
        r"Breakpoint 1\nDPU 0, tasklet 0, cycle \d+: main at sum.c:10\n10\t  add\(10\);\n=> ", out[2]
    )
    assert (out[3], out[5], out[9]) == ("total = 1\n", "total = 11\n", "total = 0x0000006f\n")
    assert "main at sum.c:11" in out[4] and "add at sum.c:5" in out[6]
    assert re.match(r"#0 .* in add at sum.c:5\n#1 .* in main at sum.c:11\n", out[7])
    assert out[10] == "items = {{id = 7, weights = {0.5, 2}}, {id = -1, weights = {0, 0}}}\n"
    assert out[11] == "items[0].weights[1] = 2\n"
    assert "r22" in out[12] and out[13].endswith(":\t7\t0\n")
    assert out[14] == "The run has finished.\n"


def test_going_backwards(tilevm):
    out = debug(
        tilevm,
        "c; watch total; reverse-continue; p total; rc; p total; delete; si 3; rsi 3; "
        "reverse-finish; reverse-next; rc; break cycle 100; c; stepc 20; reverse-stepc 20",
    )
    assert "Old value = 11\nNew value = 111\n" in out[3] and "at sum.c:5" in out[3]
    assert (out[4], out[6]) == ("total = 11\n", "total = 1\n")
    assert out[5].endswith(out[9])
    assert "main at sum.c:10" in out[10] and "main at sum.c:" in out[11]
    assert out[12].startswith("Reached the start of the run.\nDPU 0, tasklet 0, cycle 0")
    # A lone tasklet issues every 11 cycles.
    assert [re.search(r"cycle (\d+)", text)[1] for text in out[14:]] == ["110", "132", "110"]


LOOP = """\
int total;
__attribute__((noinline)) int twice(int number) {
  int result = 2 * number;
  return result;
}
int main(void) {
  for (int round = 0; round < 200000; ++round) total += twice(round) & 7;
  return 0;
}
"""


def debug_loop(tilevm, commands, status=0):
    source = tilevm.write("loop.c", LOOP)
    return tilevm("debug", source, "-O0", commands=commands.replace("; ", "\n"), status=status)


def values_in(output):
    return re.findall(r"^\S+ = (.*)", output, flags=re.M)


def test_conditions_frames_and_locals(tilevm):
    out = debug_loop(
        tilevm,
        "break twice if number == 3000; c; next; info args; info locals; up; p round; down; "
        "condition 1 number % 1000 == 7; rc 2; p number; c 2; p number; condition 1 nmber; c",
    ).stdout
    assert values_in(out) == ["3000", "6000", "3000", "1007", "3007"]
    assert "Breakpoint 1 at twice, if number == 3000\n" in out and "in main at loop.c:7\n7\t" in out
    assert "Breakpoint 1\nIts condition cannot be evaluated: " in out


def test_far_into_a_run_and_back(tilevm):
    out = debug_loop(tilevm, "break 8; c; p total; watch total; rc; p round; p total; rn; p round").stdout
    # The sum gains 0, 2, 4 and 6 in turn.
    assert values_in(out)[:3] == ["600000", "199999", "599994"]


def test_a_change_belongs_to_its_moment(tilevm):
    out = debug_loop(
        tilevm,
        "break 4 if number == 1; c; set result = 5; set total += 100; rsi; p total; si; p total; delete; "
        "c; p total; "
        # An earlier change undoes those, and `run` undoes all.
        "rc; break main; c; set var total = 1000; delete; c; p total; run; p total",
    ).stdout
    assert values_in(out) == ["5", "100", "0", "100", "600103", "1000", "601000", "600000"]


SUMS = {
    "sum.c": "int n = 4, a[4] = {1, 2, 3, 4}, total;\nvolatile int flag;\nint main(void) {\n"
    "  for (int i = 0; i < n; ++i)\n    total += a[i];\n  return flag;\n}\n",
    "sum.csl": "export var n: i16 = 4; export var a = [4]i16{1, 2, 3, 4};\nexport var total: i16 = 0;\n"
    "export fn main() void {\n  for (@range(i16, n)) |i| {\n    total += a[i];\n  }\n}\n"
    "layout { @set_rectangle(1, 1); @set_tile_code(0, 0); }\n",
}
STALE = "<may be out of date: optimised code has yet to store it>"
IGNORED = "<optimised code may go on with a copy of the old value>"


@pytest.mark.parametrize("name", SUMS)
def test_optimised_code_says_what_it_may_hold_in_registers(tilevm, name):
    commands = "set n = 3; break 5; c; c; p total; p a[1]; set total = 50; set $r13 = 0; delete; c; p total"
    result = tilevm("debug", tilevm.write(name, SUMS[name]), commands=commands.replace("; ", "\n"))
    assert values_in(result.stdout) == ["3", f"0 {STALE}", "2", f"50 {IGNORED}", "0", "6"]


def test_setting_a_volatile_variable_needs_no_warning(tilevm):
    result = tilevm("debug", tilevm.write("sum.c", SUMS["sum.c"]), commands="break 5\nc\nset flag = 1\n")
    assert values_in(result.stdout) == ["1"]


def test_a_change_lasts_through_later_launches(tilevm):
    tilevm.write("count.c", "volatile int count;\nint main(void) { return count += 1, 0; }\n")
    tilevm.write("run.toml", 'sources = "count.c"\ncores = 2\n[[launch]]\nrepeat = 3\n')
    commands = "break launch; c; core 1; set count = 50; core 0; set count = 20; c; c; p count; "
    commands += "core 1; p count; rc; rc; p count; rc; p count"
    out = tilevm("debug", ".", commands=commands.replace("; ", "\n")).stdout
    assert values_in(out) == ["50", "20", "22", "52", "20", "0"]
    assert re.findall(r"Breakpoint 1: launch (\d)", out) == ["2", "3", "3", "2"]


def test_tilevm_run_goes_on_with_a_change(tilevm):
    source = tilevm.write("sum.c", PROGRAM)
    arguments = ["run", source, "-DFAULT=0", "--debug", "--dump", "total"]
    assert tilevm(*arguments, commands="break 10\nc\nset total = 2000\n").stdout.endswith("\n2110\n")


def test_what_cannot_be_done_is_explained(tilevm):
    commands = "set total; set $pc = 1; break main if total = 1; watch 1 + 1; frame 9; break *0x9999; c; "
    errors = debug_loop(tilevm, commands + "set total = 1", status=2).stderr
    reasons = ["needs an assignment", "cannot be set", "may not assign", "not in memory", "no frame 9"]
    assert re.search(".*".join([*reasons, "no instruction at", "once the run is over"]), errors, flags=re.S)


def test_a_wafer_prints_once_and_shows_its_dsrs(tilevm):
    tilevm.write(
        "pe.csl",
        """const print = @import_module("<simprint>");
        export var numbers = [6]u16{ 1, 2, 3, 4, 5, 6 };
        const odd = @get_dsd(mem1d_dsd, .{ .base_address = &numbers, .extent = 3, .stride = 2 });
        export fn main() void {
          print.print_string("before\\n");
          @add16(odd, odd, 10);
          print.print_string("after\\n");
        }""",
    )
    source = tilevm.write("a.csl", 'layout { @set_rectangle(1, 1); @set_tile_code(0, 0, "pe.csl"); }')
    out = tilevm("debug", source, commands="break pe.csl:7\nc\ninfo dsrs\np odd.stride\nrc\nc\nc\n").stdout
    assert re.search(r"dest = \{kind = mem1d, address = \S*numbers, extent = 3, stride = 2\}", out)
    assert "odd.stride = 2\n" in out
    news = re.findall(r"(before|after|Breakpoint 1)\n", out)
    assert news == ["before", "Breakpoint 1", "Breakpoint 1", "after"]


def test_a_line_in_the_second_half_of_a_bundle(tilevm):
    tilevm.write("a.S", ".worker\n.globl f\nf:\nnop\nnop\n{ setzi $m3, 5\nmov $a1, $a0 }\nexitz $mzero\n")
    out = tilevm("debug", "a.S", "--entry", "f", commands="break 7\nc\nset $a0 = 9\nsi\np $a1 + $m3\n").stdout
    assert "Breakpoint 1\ntile 0, worker 0, cycle 12" in out and out.endswith("= 14\n")


def test_cores_and_threads(tilevm):
    out = debug(
        tilevm,
        "break main thread 2; c; info threads; thread 1; core 1; core 0",
        "-DNR_TASKLETS=3",
        "--cores",
        "2",
    )
    assert "DPU 0, tasklet 2" in out[2] and re.search(r"\* 2 +tasklet 2 .* in main", out[3])
    assert out[4].startswith("DPU 0, tasklet 1")
    assert out[5].startswith(out[2].splitlines()[1].replace("DPU 0", "DPU 1")) and out[2].endswith(out[6])


def test_wavelets_queues_and_routes(tilevm):
    out = tilevm(
        "debug", "wse/ring_dot", commands="break wavelet core 1,0\nc\ninfo routes\ninfo queues\ncore 0,0\n"
    ).stdout
    assert re.search(r"Breakpoint 1: wavelet 0x\w+ on colour \d+ (sent|received) by PE \(1, 0\)", out)
    assert "rx=" in out and "No queues" not in out and "\nPE (0, 0), " in out


def test_wavelets_are_met_again_on_the_way_back(tilevm):
    commands = "break wavelet core 1,0\n" + "c\n" * 6 + "rc\n" * 6
    hits = re.findall(r"Breakpoint 1: .*", tilevm("debug", "wse/ring_dot", commands=commands).stdout)
    assert len(set(hits)) == 6 and hits[:6] == hits[:5:-1]


@pytest.mark.parametrize("target", ["ipu", "dpu", "wse"])
def test_stepping_by_lines_is_the_same_on_every_engine(tilevm, target):
    commands = "stepc 900; next 30; step 5; bt; rn 9; rs 3; stepc 3000; rsc 700; next; info registers; quit; "
    arguments = ["run", "grid/saxpy", "--target", target, "--debug", "--engine"]
    commands = commands.replace("; ", "\n")
    stepped, fast = (tilevm(*arguments, engine, commands=commands).stdout for engine in ("step", "fast"))
    assert fast == stepped and len(set(re.findall(r"cycle (\d+):", fast))) >= 8


def test_workers_of_a_tile(tilevm):
    source = tilevm.write("a.S", ".worker\n.globl f\nf:\nsetzi $m3, 5\nadd $m3, $m3, 2\nexitz $mzero\n")
    out = tilevm("debug", source, "--entry", "f", commands="si 2\np $m3\nrs\np $m3\n").stdout
    assert re.findall(r"\$m3 = (\d+)", out) == ["7", "5"]


def test_a_fault_enters_the_debugger_and_the_run_still_fails(tilevm):
    tilevm.write("commands", "p total\r\nreverse-stepi  # to the load\r\n")
    out = tilevm(
        "run",
        tilevm.write("sum.c", PROGRAM),
        "-DFAULT=1",
        "--debug-on-fault",
        "--script",
        "commands",
        status=3,
    ).stdout
    assert out.startswith("sum.c:12:") and "total = 111\n" in out and "main at sum.c:12" in out
    assert tilevm("run", "sum.c", "-DFAULT=0", "--debug-on-fault", "--script", "commands").stdout == ""


def test_a_bad_command_names_its_line_and_the_script_goes_on(tilevm):
    tilevm.write("commands", "contineu\nbreak ad\np totl\np items[2]\nthread 9\nbreak 99\np total\n")
    result = tilevm("debug", tilevm.write("sum.c", PROGRAM), "-DFAULT=0", "-x", "commands", status=2)
    assert re.findall(r"^commands:(\d+):1: error", result.stderr, flags=re.M) == list("123456")
    assert all(f"did you mean '{word}'?" in result.stderr for word in ["continue", "add", "total"])
    assert result.stdout.endswith("total = 0\n")


def test_a_terminal_has_history_completion_pasting_and_ctrl_c(tilevm):
    source = tilevm.write("spin.c", "volatile int number = 41;\nint main(void) { for (;;) number; }\n")
    terminal, other_end = pty.openpty()
    debugger = subprocess.Popen(
        ["setsid", "--ctty", "--wait", tilevm.command, "debug", source],
        cwd=tilevm.path,
        stdin=other_end,
        stdout=other_end,
        stderr=other_end,
        env={**os.environ, "TERM": "xterm"},
    )

    def answer(keys, until):
        os.write(terminal, keys)
        seen = b""
        while not re.search(until, seen, flags=re.S):
            assert select.select([terminal], [], [], 120)[0], seen
            seen += os.read(terminal, 4096)

    try:
        answer(b"", rb"\(tilevm\) ")
        answer(b"p $r0x\x7f\r", rb"r0 = 0.*\(tilevm\) ")
        answer(b"\x1b[A\r", rb"r0 = 0.*\(tilevm\) ")
        answer(b"p $r1\rp $r2\r", rb"r1 = 0.*r2 = 0.*\(tilevm\) ")
        answer(b"pri\tnum\t\r", rb"number = 41.*\(tilevm\) ")
        answer(b"info r\t", rb"registers  routes.*info r")
        answer(b"e\t\r", rb"r23 .*\(tilevm\) ")
        answer(b"continue\r", rb"continue\r\n")
        answer(b"\x03", rb"\(tilevm\) ")
        os.write(terminal, b"quit\r")
        assert debugger.wait(120) == 0
    finally:
        debugger.kill()


def test_a_fault_is_debugged_on_the_core_that_had_it(tilevm):
    source = tilevm.write("late.c", "int *volatile pointer;\nint main(void) { return *pointer; }\n")
    run_file = f"""sources = "{source}"
cores = 3
[[buffer]]
name = "pointer"
type = "u32"
value = "(core == 2) * 131072"
"""
    tilevm.write("run.toml", run_file)
    tilevm.write("commands", "p/x pointer\n")
    out = tilevm("run", "run.toml", "--debug-on-fault", "--script", "commands", status=3).stdout
    assert "DPU 2" in out and "pointer = 0x00020000" in out
