"""popc's command line, its errors and the shape of its code."""

from __future__ import annotations

import re
from pathlib import Path

import pytest
from popc_tools import command, write_codelet

EXTERNAL = "struct Outside : Vertex { static constexpr bool isExternalCodelet = true; void compute(); };"
ASSEMBLY = """
.globl __runCodelet_Outside
__runCodelet_Outside:
  mov $sp, $mworker_base
  setzi $m0, 3
  setzi $m1, 4
  ldconst $a0, 1.5
  ldconst $a2, 2.5
  setzi $m7, 77
  call $lr, report
  mov $m0, $m7
  call $lr, report
  exitz $mzero
"""
REPORT = """
#include <print.h>
extern "C" void report(int a, float x, float2 pair, int b) {
  static bool is_first = true;
  is_first ? printf("%d %g %g %d\\n", a, x, pair[0], b) : printf("%d\\n", a);
  is_first = false;
}
"""


def test_assembly_calls_cpp_across_merged_files() -> None:
    targets = '["ipu1", "ipu2", "cpu", {"name": "ipu2:cpp", "arch": "ipu2", "compile-flags": ["-DX"]}]'
    Path("outside.S").write_text(ASSEMBLY)
    command("popc", "--target", targets, write_codelet(EXTERNAL + REPORT, "odd name.cpp"))
    command("popc", "-target=ipu2,ipu1", "outside.S")
    command("popc", "odd name.gp", "outside.gp", "-o", "all.gp")
    for chip in ["mk1", "mk2"]:
        assert command("tilevm", "run", "all.gp", "--chip", chip).stdout.startswith("3 1.5 2.5 4\n77\n")
    assert "--target ipu21" in command("tilevm", "run", "all.gp", "--chip", "mk21", status=2).stderr
    Path("cut.gp").write_bytes(Path("all.gp").read_bytes()[:-9])
    assert "cut.gp: error: the file is damaged" in command("tilevm", "run", "cut.gp", status=2).stderr


COPY_IN_ASSEMBLY = """
.globl __runCodelet_Copy
__runCodelet_Copy:
  mov $sp, $mworker_base
  setzi $m0, 5
  call $lr, _Z5twiceIiET_S0_
  mov $m8, $m0
  ld32 $m0, $mvertex_base, 0
  ld32 $m1, $mvertex_base, 2
  call $lr, _Longmemcpy_entry
  exitz $mzero
"""
COPY_RUN_FILE = """
sources = ["copy.gp"]
buffer = [{name = "a", type = "u8", count = 12, value = "i + 1"}, {name = "b", type = "u8", count = 12}]
launch = [{vertex = "Copy", fields = {in = "a", out = "b"}}]
expect = [{name = "b", value = "(i < 10) * (i + 1)"}]
"""


def test_an_external_vertex_has_its_fields_and_can_call_a_template() -> None:
    Path("copy.S").write_text(COPY_IN_ASSEMBLY)
    Path("run.toml").write_text(COPY_RUN_FILE)
    described = write_codelet("struct Copy : Vertex { static const bool isExternalCodelet = true;"
                              "Input<Vector<char>> in; Output<Vector<char>> out; };")
    Path("twice.cpp").write_text("template <class T> T twice(T x) { return 2 * x; }\n"
                                 "int six() { return twice(3); }")
    command("popc", "copy.S", described, "twice.cpp")
    assert "results are as expected" in command("tilevm", "run", ".").stderr


def test_two_files_cannot_define_one_function() -> None:
    for name, other in [("first", "second"), ("second", "first")]:
        Path(f"{name}.cpp").write_text(f'extern "C" void {other}(); void helper() {{}}\n'
                                       f'extern "C" void {name}() {{ {other}(); }}')
    command("popc", "first.cpp", "second.cpp")
    assert "is defined twice" in command("tilevm", "run", "first.gp", "--entry", "first", status=2).stderr


def test_the_command_line() -> None:
    assert command("popc", "--list-targets").stdout == "ipu2\n"
    Path("a.cpp").write_bytes(b"\xef\xbb\xbfint version = __IPU_ARCH_VERSION__ + MORE;\r\n")
    assert "int version = 21 + 5;" in command("popc", "-E", "-D", "MORE=5", "--target=ipu21", "a.cpp").stdout
    for arguments, message in [
        ([], "no input files"),
        (["a.cpp", "-o"], "-o needs a value"),
        (["a.cpp", "-o", "a.cpp"], "the output would replace this input"),
        (["a.cpp", "--target", "ipu3"], "unknown target 'ipu3'"),
        (["a.cpp", "--target", "[ipu2"], "cannot read the list after --target"),
        (["a.cpp", "--no-such-flag"], "--no-such-flag"),
        (["missing.cpp"], "cannot read 'missing.cpp'"),
    ]:
        assert message in command("popc", *arguments, status=2).stderr


@pytest.mark.parametrize("text, message", [
    ("struct A : Vertex { int compute(); };", "needs 'compute()', which returns void or bool"),
    ("struct A : Vertex { Input<int> edges[2]; void compute(); };", "must be a field of the vertex itself"),
    ("struct A : Vertex { virtual void compute(); };", "cannot have virtual functions"),
    ('struct [[poplar::constraint("elem(*a) != elem(*b)")]] A : Vertex { Input<int> a; void compute(); };',
     "a constraint names 'b'"),
    ("long long now() { return __builtin_readcyclecounter(); }", "not implemented for the IPU"),
    ("int next(); int first = next();", "needs a constant initial value"),
    ('__attribute__((target("supervisor"))) float twice(float x) { return x * 3; }',
     "cannot compute with floats"),
    ('void f() { asm("f32add $m0, $m0, $m0"); }', "f32add"),
    ("unsigned f(unsigned index) { return __builtin_ipu_get(index); }", "constraint 'i'"),
])
def test_what_a_tile_cannot_do_is_refused_at_its_line(text: str, message: str) -> None:
    stderr = command("popc", write_codelet(text), status=2).stderr
    assert stderr.startswith("codelet.cpp:3:") and message in stderr


def test_only_a_promotion_to_double_is_warned_of() -> None:
    source = write_codelet("float wider(half x) { return x; }\ndouble widest(float x) { return x; }")
    warnings = command("popc", "-Wdouble-promotion", source).stderr
    assert "codelet.cpp:4:" in warnings and "codelet.cpp:3:" not in warnings


@pytest.mark.parametrize("alignment, loads", [(4, ["ld32"] * 2), (8, ["ld64"])])
def test_neighbouring_floats_are_loaded_at_once_if_aligned(alignment: int, loads: list[str]) -> None:
    source = write_codelet(f"using Edge = Input<Vector<float, VectorLayout::ONE_PTR, {alignment}>>;"
                           "float sum(const Edge& in, int i) { return in[2 * i] + in[2 * i + 1]; }")
    assert re.findall(r"(ld\d+) \$a", command("popc", "-S", source, "-o", "-").stdout) == loads


def test_loops_use_the_hardware() -> None:
    loop = "(float2* out, const float2* a, T n) { for (T i = 0; i < n; ++i) out[i] = a[i] * a[i]; }"
    source = write_codelet(f"void few{loop.replace('T', 'rptsize_t')} void many{loop.replace('T', 'int')}")
    few, many = command("popc", "-S", source, "-o", "-").stdout.split("many", 1)
    assert re.search(r"rpt \$m\d+, [012]\b", few) and "rpt" not in many and "brnzdec" in many
    assert all("ld64step" in code and "st64step" in code for code in [few, many])
