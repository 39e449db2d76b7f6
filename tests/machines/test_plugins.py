"""Custom instructions, from C++ and from Python."""

import json
import struct
from pathlib import Path

import pytest
import tilevm as library
from running import BUILD, PROGRAMS, build_dpu_host, command, dpu, ipu, statistics, tilevm, wafer, write

ENGINES = ["step", "interpreter", "fast"]


@pytest.fixture(scope="module")
def compiled(tmp_path_factory):
    path = tmp_path_factory.mktemp("plugin") / "plugin.so"
    command(
        BUILD / "bin/clang++",
        "-std=c++20",
        "-shared",
        "-fPIC",
        "-Wall",
        "-Wextra",
        "-Werror",
        f"-I{BUILD}/include",
        PROGRAMS / "plugin.cpp",
        "-o",
        path,
    )
    return path


@pytest.fixture(params=["C++", "Python"])
def plugin(request, compiled):
    return f"--machine={compiled if request.param == 'C++' else PROGRAMS / 'plugin.py'}"


def words_of(*arguments):
    return [int(word) for word in tilevm("run", *arguments, "--dump=out:u32").stdout.split()]


# Each stores 7 * 6 + 100, then the quotient and remainder of that by 6, and adds 6 to the quotient in memory.
USES = {
    "dpu": lambda: dpu(
        "move r0, 7; move r1, 6; madd r0, r1, 100; divmod r2, r3, r0, r1; sw zero, out, r0;"
        "sw zero, out + 4, r2; sw zero, out + 8, r3; move r4, out + 4; addto r4, r1"
    ),
    "ipu": lambda: ipu(
        "setzi $m0, 7; setzi $m1, 6; madd $m0, $m1, 100; divmod $m2, $a3, $m0, $m1; setzi $m4, out;"
        "st32 $m0, $m4, $mzero, 0; st32 $m2, $m4, $mzero, 1; st32 $a3, $m4, $mzero, 2;"
        "add $m4, $m4, 4; addto $m4, $m1"
    ),
    "wse": lambda: wafer(
        "move r0, 7; move r1, 6; madd r0, r1, 100; divmod r2, r3, r0, r1; sw zero, out, r0;"
        "sw zero, out + 4, r2; sw zero, out + 8, r3; move r4, out + 4; addto r4, r1"
    ),
}


@pytest.mark.parametrize("target", USES)
@pytest.mark.parametrize("engine", ENGINES)
def test_assembly_uses_them(plugin, target, engine):
    assert words_of(*USES[target](), plugin, f"--engine={engine}")[:3] == [142, 142 // 6 + 6, 142 % 6]


@pytest.mark.parametrize(
    "program, cycles",
    [
        (lambda: dpu("move r1, 1; divmod r2, r3, r0, r1"), 11 + 40 + 11),
        (lambda: dpu("move r1, 1; madd r0, r1, 1"), 3 * 11),
        # 40 cycles are seven of a worker's slots.
        (lambda: ipu("setzi $m1, 1; divmod $m2, $m3, $m0, $m1"), 6 + 7 * 6 + 6),
        (lambda: wafer("move r1, 1; divmod r2, r3, r0, r1"), 1 + 1 + 40 + 1),
    ],
)
def test_they_take_their_cycles(plugin, program, cycles):
    assert statistics(*program(), plugin)["cycles"] == cycles


@pytest.mark.parametrize("target", USES)
def test_traces_profiles_and_statistics_show_them(plugin, target):
    found = statistics(*USES[target](), plugin, "--trace=trace.txt", "--profile=profile.txt")
    assert [found["instruction_mix"][name] for name in ("madd", "divmod", "addto")] == [1, 1, 1]
    memory = next(iter(found["memories"].values()))
    assert (memory["read_bytes"], memory["written_bytes"]) == (4, 16)
    (line,) = [line for line in Path("trace.txt").read_text().splitlines() if "divmod" in line]
    assert "2=0x17" in line.replace(" ", "").replace("0x000000", "0x")
    assert "divmod from plugin." in Path("profile.txt").read_text()


@pytest.mark.parametrize(
    "program",
    [
        lambda: dpu("move r0, 5; move r1, 0; divmod r2, r3, r0, r1"),
        lambda: ipu("setzi $m0, 5; setzi $m1, 0; divmod $m2, $m3, $m0, $m1"),
        lambda: wafer("move r0, 5; move r1, 0; divmod r2, r3, r0, r1"),
    ],
)
def test_a_failure_is_a_fault_at_the_line(plugin, program):
    report = tilevm("run", *program(), plugin, status=3).stderr
    assert "the custom instruction 'divmod' failed on (0x5, 0x0)" in report and "by zero" in report
    assert report.startswith(program()[0])


INLINE = """#include <defs.h>
#include <stdint.h>
__host uint32_t out[1];
int main(void) {
  uint32_t sum = 7;
  for (uint32_t i = 0; i < ROUNDS; ++i) __asm__("madd %0, %1, 1" : "+r"(sum) : "r"(i & 3 | 1));
  out[0] = sum;
  return 0;
}"""


def test_inline_assembly_uses_them(plugin):
    expected = 7
    for i in range(5000):
        expected = (expected * (i & 3 | 1) + 1) % 2**32
    assert words_of(write("a.c", INLINE), "-DROUNDS=5000", plugin) == [expected]


def test_the_checker_follows_their_accesses(plugin):
    source = """#include <stdint.h>
    uint32_t total;
    int main(void) { __asm__ volatile("addto %0, %1" :: "r"(&total), "r"(1) : "memory"); return 0; }"""
    write("a.c", source)
    tilevm("run", "a.c", "-DNR_TASKLETS=1", plugin, "--check")
    assert (
        "data race on 'total'" in tilevm("run", "a.c", "-DNR_TASKLETS=2", plugin, "--check", status=3).stderr
    )


def test_the_checker_follows_undefined_values_through_them(plugin):
    source = """#include <defs.h>
    #include <stdint.h>
    __host uint32_t out;
    int main(void) {
      volatile uint32_t never_set[2];
      uint32_t value = never_set[1];
      __asm__("madd %0, %1, 1" : "+r"(value) : "r"(FACTOR));
      if (value == 9) out = 1;
      return 0;
    }"""
    tilevm("run", write("a.c", source), "-DFACTOR=0", plugin, "--check")
    assert "never written" in tilevm("run", "a.c", "-DFACTOR=3", plugin, "--check", status=3).stderr


def test_the_debugger_steps_both_ways_over_them(plugin):
    write("script", "step\nstep\nstep\nprint $r0\nreverse-step\nprint $r0\nquit\n")
    lines = "move r0, 7\nmove r1, 6\nmadd r0, r1, 100\nnop"
    shown = tilevm("debug", *dpu(lines), plugin, "-x", "script").stdout
    assert shown.index("142") < shown.rindex("7")


def test_floats_pass_as_their_bits(compiled):
    bits = struct.unpack("2I", struct.pack("2f", 3, 4))
    program = dpu(f"move r0, {bits[0]}; move r1, {bits[1]}; hypot r0, r0, r1; sw zero, out, r0")
    assert tilevm("run", *program, f"--machine={compiled}", "--dump=out:f32").stdout.split()[0] in (
        "5",
        "5.0",
    )


MULTIPLIER = """from tilevm_plugin import instruction
@instruction("mul32 out, in, in", replaces="__mulsi3")
def multiply(a, b):
    return a * b
"""


def test_one_replaces_a_function_under_an_unmodified_host():
    build_dpu_host()
    command("dpu-upmem-dpurte-clang", "-O2", "-o", "kernel", PROGRAMS / "kernel.c")
    write("machine/mul.py", MULTIPLIER)
    write("machine/m.toml", 'plugin = "mul.py"')
    result = command("./host", "launch,show", 1, 4 * 99, options="--machine machine/m.toml --stats s.json")
    assert result.stdout.split()[-1] == str(1001 * 1001)
    mix = json.loads(Path("s.json").read_text())["instruction_mix"]
    assert mix["mul32"] == 64 and "mul_step" not in mix


@pytest.mark.parametrize("kind, flags", [("static", ["-O2"]), ("", ["-O2", "-flto"])])
def test_a_function_whose_arguments_may_have_changed_is_not_replaced(kind, flags):
    source = f"""volatile unsigned x = 7;
    {kind} __attribute__((noinline)) unsigned scale(unsigned by, unsigned value) {{ return by * value; }}
    int main(void) {{ x = scale(1000, x); return 0; }}"""
    command("dpu-upmem-dpurte-clang", *flags, write("a.c", source))
    write("mul.py", MULTIPLIER.replace("__mulsi3", "scale"))
    assert "cannot replace scale" in tilevm("run", "a.out", "--machine=mul.py", status=2).stderr


def test_a_divider_must_give_the_remainder_too():
    write("div.py", MULTIPLIER.replace("__mulsi3", "__udiv32"))
    assert "then the remainder" in tilevm("run", *dpu(""), "--machine=div.py", status=2).stderr


def test_replacing_nothing_is_a_warning():
    assert "replaces nothing" in tilevm("run", *dpu(""), "--machine", write("mul.py", MULTIPLIER)).stderr


def test_an_image_needs_its_plugin_again_and_never_loads_one_itself(plugin):
    tilevm("asm", *USES["dpu"](), plugin, "-o", "a.elf")
    assert b"plugin." not in Path("a.elf").read_bytes()
    assert "madd r0, r1, 100" in tilevm("dis", "a.elf").stdout
    assert "uses the custom instruction 'madd inout, in, imm'" in tilevm("run", "a.elf", status=2).stderr
    assert words_of("a.elf", plugin)[0] == 142
    other = write("other.py", MULTIPLIER.replace("mul32", "madd").replace(', replaces="__mulsi3"', ""))
    assert (
        "this plug-in has 'madd out, in, in'" in tilevm("run", "a.elf", "--machine", other, status=2).stderr
    )


def test_the_library_sees_an_edited_python_plugin():
    source = dpu("move r0, 6; mul32 r0, r0, r0; sw zero, out, r0")[0]
    for meaning, expected in [("a * b", 36), ("a + b", 12)]:
        write("mul.py", MULTIPLIER.replace("a * b", meaning).replace(', replaces="__mulsi3"', ""))
        device = library.Device(library.Kernel(source, target="dpu", machine="mul.py"))
        device.launch()
        assert device.read("out", "u4")[0] == expected


@pytest.mark.parametrize(
    "old, new, message",
    [
        ("def multiply(a, b):", "def multiply(a, b)", "bad.py:3:1: error: SyntaxError"),
        ("def multiply(a, b):", "def multiply(a):", "has 2 inputs"),
        ("from tilevm_plugin", "from nowhere", "bad.py:1:1: error: ModuleNotFoundError"),
        ("@instruction", "#", "adds no instruction"),
        ("mul32 out", "add out", "has an instruction 'add' already"),
        ("out, in, in", "out, in, reg", "cannot read the operands"),
        ('replaces="__mulsi3"', "cycles=0", "cannot take 0 cycles"),
        ('replaces="__mulsi3"', "cycles=-1", "cannot take"),
        ("from tilevm_plugin", "import os; os._exit(1)\nfrom tilevm_plugin", "process has ended"),
    ],
)
def test_a_bad_plugin_is_explained(old, new, message):
    write("bad.py", MULTIPLIER.replace(old, new))
    assert message in tilevm("run", *dpu(""), "--machine=bad.py", status=2).stderr


@pytest.mark.parametrize(
    "meaning, message",
    [
        ("a / 2", "'float' object cannot be interpreted as an integer"),
        ("a, b", "returned 2 results, not 1"),
        ("__import__('os')._exit(1)", "process has ended"),
    ],
)
def test_a_bad_meaning_is_a_fault(meaning, message):
    write("bad.py", MULTIPLIER.replace("a * b", meaning))
    assert message in tilevm("run", *dpu("mul32 r0, r0, r0"), "--machine=bad.py", status=3).stderr


def test_other_files_are_no_plugins():
    assert (
        "must be compiled" in tilevm("run", *dpu(""), "--machine", PROGRAMS / "plugin.cpp", status=2).stderr
    )
    assert "cannot load" in tilevm("run", *dpu(""), "--machine", write("text.so", "text"), status=2).stderr
    command("clang", "-shared", "-o", "other.so", write("other.c", "int other;"))
    assert "not a plug-in" in tilevm("run", *dpu(""), "--machine=other.so", status=2).stderr
