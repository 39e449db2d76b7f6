"""Vertices and their fields, run from Python and from a run.toml."""

from __future__ import annotations

import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
import tilevm
from popc_tools import CODELETS, LEVELS, command, compiled, write_codelet


@pytest.fixture(scope="module", params=LEVELS)
def codelets(request: pytest.FixtureRequest, tmp_path_factory: pytest.TempPathFactory) -> Path:
    folder = tmp_path_factory.mktemp("gp")
    return compiled(CODELETS / "vertices.cpp", folder, request.param, "-Wall", "-Werror")


def device_with(codelets: Path, **arrays: np.ndarray) -> tilevm.Device:
    device = tilevm.Device(tilevm.Kernel(codelets), "--check")
    for name, values in arrays.items():
        device.allocate_array(name, values)
    return device


def test_every_kind_of_field(codelets: Path) -> None:
    device = device_with(codelets, a=np.int32([10, 11, 12]), b=np.int32([20, 21, 22, 23, 24]),
                         result=np.zeros(15, np.int32))
    fields = {"digit": -3, "short_span": "b", "array": [1, 2, 60000], "scaled": "a", "compact": "b",
              "state": [7, 8, 9], "scalar": "a", "scalars": ["a", "b"], "rows": ["b", "a"],
              "list": ["a", "b", "a"], "fraction": 1.25, "result": "result"}
    device.launch(**device.allocate_vertex("state", "Fields", fields))
    assert device.read("result").tolist() == [-3, 24, 60000, 11, 22, 3, 8, 10, 20, 5, 24, 12, 12, 24, 12]


@pytest.mark.parametrize("arguments, dtype, sign", [("half, Mode::add, 2", np.float16, 1),
                                                    ("unsigned,Mode::subtract,1", np.uint32, -1)])
def test_six_workers_share_a_templates_work(codelets: Path, arguments: str, dtype: type, sign: int) -> None:
    device = device_with(codelets, a=np.arange(100).astype(dtype), near=np.zeros(100, dtype))
    device.allocate_array("b", np.full(100, 500, dtype), place="region0")
    vertex = f"my_library::Combine<{arguments}>"
    with pytest.raises(tilevm.UsageError, match="the buffers 'a' and 'near' share a bank"):
        device.allocate_vertex("state", vertex, {"in": "a", "out": "near"})
    device.launch(**device.allocate_vertex("state", vertex, {"in": "a", "out": "b"}))
    assert device.read("b").tolist() == [500 + sign * i for i in range(100)]


def test_a_supervisor_starts_workers(codelets: Path, capfd: pytest.CaptureFixture[str]) -> None:
    device = device_with(codelets, values=np.arange(6, dtype=np.float32), factor=np.float32([1.5]))
    device.launch(**device.allocate_vertex("state", "Supervise", {"values": "values", "factor": "factor"}))
    assert device.read("values").tolist() == [1.5 * i for i in range(6)]
    assert capfd.readouterr().out == "1 for each worker\n"


def test_an_edge_is_assigned_another_edges_value() -> None:
    source = write_codelet("struct Pass : Vertex { InOut<float> a, b; void compute() { a = b; } };")
    device = device_with(source, a=np.float32([1]), b=np.float32([2]))
    device.launch(**device.allocate_vertex("state", "Pass", {"a": "a", "b": "b"}))
    assert device.read("a").tolist() == [2]


@pytest.mark.parametrize("name, dtype", [("half", np.float16), ("float", np.float32)])
def test_merged_accesses_move_the_right_elements(name: str, dtype: type) -> None:
    source = write_codelet(f"""struct Turn : Vertex {{
      InOut<Vector<{name}, VectorLayout::SPAN, 8>> data;
      void compute() {{
        for (unsigned i = 0; i < data.size(); i += 8) {{
          {name} old[7];
          for (int j = 0; j < 7; ++j) old[j] = data[i + j];
          for (int j = 0; j < 7; ++j) data[i + 7 - j] = old[j];
        }}
      }}
    }};""")
    device = device_with(source, data=np.arange(24, dtype=dtype))
    device.launch(**device.allocate_vertex("state", "Turn", {"data": "data"}))
    assert device.read("data").tolist() == [i + j for i in [0, 8, 16] for j in [0, 6, 5, 4, 3, 2, 1, 0]]


def printed_by(body: str, before: str = "") -> str:
    text = f"#include <print.h>\n{before}\nstruct Only : Vertex {{ void compute() {{ {body} }} }};"
    return command("tilevm", "run", write_codelet(text)).stdout


def test_the_checker_sees_that_a_byte_on_the_stack_was_written() -> None:
    body = "volatile char own[4]; for (int i = 0; i < 4; ++i) { own[i] = i; if (own[i] != i) return 0; }"
    source = write_codelet(f"struct Bytes : Vertex {{ bool compute() {{ {body} return 1; }} }};")
    assert "error" not in command("tilevm", "run", source, "--check").stderr


def test_an_argument_keeps_its_alignment() -> None:
    before = """struct alignas(32) Wide { int words[8]; } wide{{7}};
    volatile unsigned address;
    [[gnu::noinline]] void show(Wide copy) { address = unsigned(&copy); printf("%u ", address % 32); }
    template <int N> [[gnu::noinline]] void below() { volatile char gap[N]; gap[0] = 1; show(wide); }"""
    assert printed_by("below<8>(); below<16>(); below<24>(); below<32>();", before) == "0 0 0 0 "


def test_a_worker_reads_the_cycle_count() -> None:
    body = """const unsigned first = __builtin_ipu_get_scount_l();
    printf("%u", __builtin_ipu_get_scount_l() - first);"""
    assert int(printed_by(body)) in range(6, 60, 6)


def test_classifying_a_nan_is_no_invalid_operation() -> None:
    body = """__builtin_ipu_uput(7, CSR_W_FP_CTL__INDEX & 0xff);
    printf("%d %d %d", std::isnan(value), std::isinf(value), std::isfinite(value));"""
    assert printed_by(body, "volatile float value = NAN;") == "1 0 0"


GUARDED = """
#include <ipu_intrinsics>
volatile float zero = 0, negative = -1, huge = 1e30F, missing = NAN, sink;
volatile int count = 3;
volatile double wide;
template <class T> T inverse(T x) { return 1 / x; }
struct Guarded : Vertex { void compute() {
  ipu::uput<CSR_W_FP_CTL__INDEX>(7);
  const float x = zero, y = negative, z = huge, w = missing;
  const half h = x;
  sink = x != 0 ? inverse(x) : 0;
  sink = h != 0 ? inverse(h) : h;
  sink = y > 0 ? float(1.0 / (y + 1)) : 0;
  sink = y >= 0 ? std::sqrt(y) + std::log(y) : y;
  sink = z < 1e9F ? z * z : z;
  sink = z < 1e4F ? half(z) : h;
  sink = z < 1e3F ? half(double(z)) : h;
  count = z < 1e9F ? int(z) : 3;
  count = !std::isnan(w) && w > 0 ? 2 : 3;
  for (int i = 0, n = count; i < n; ++i)
    if (zero != 0) sink = y / x + ipu::rsqrt(y);
  for (int i = 0, n = count; i < n && zero != 0; ++i) sink = 2 / x;
  wide = double(y) / double(x), sink = x != 0 ? y / x : 0;
  const float large = z * 1e-18F;
  wide = (long long)large, count = large < 1e9F ? int(large) : 3;
  if (x > 0) sink = z / x;
  if (count < 3) sink = z / x;
  if (UNGUARDED) sink = z / x;
} };
"""


@pytest.mark.parametrize("level", ["-O1", "-O3"])
def test_a_guarded_operation_raises_no_exception(level: str) -> None:
    source = write_codelet(GUARDED)
    command("tilevm", "run", compiled(source, Path(), level, "-DUNGUARDED=0"))
    trapping = compiled(source, Path(), level, "-DUNGUARDED=1", "-ffp-exception-behavior=maytrap", "-Werror")
    assert "division by zero" in command("tilevm", "run", trapping, status=3).stderr


@pytest.mark.parametrize("engine", ["fast", "step"])
@pytest.mark.parametrize("text, context", [
    ("MultiVertex { bool compute(unsigned worker) { return worker != 4; } };", "worker 4"),
    ('SupervisorVertex { __attribute__((target("supervisor"))) bool compute() { return 0; } };',
     "supervisor"),
])
def test_a_result_of_false_is_a_fault(text: str, context: str, engine: str) -> None:
    source = write_codelet("struct Check : " + text)
    stderr = command("tilevm", "run", source, "--engine", engine, status=3).stderr
    assert "codelet.cpp:3" in stderr and "'compute' returned false" in stderr and context in stderr
    device = device_with(source)
    with pytest.raises(tilevm.GuestFault, match="the vertex 'Check' failed"):
        device.launch(**device.allocate_vertex("state", "Check", {}))


@pytest.mark.parametrize("m0, leave, status", [(0, "exitz", 0), (1, "exitnz", 3)])
def test_a_workers_result_is_its_exit_status(m0: int, leave: str, status: int) -> None:
    body = f'asm volatile("setzi $m0, {m0}; {leave} $mzero" ::: "$m0");'
    source = write_codelet(f"struct Leave : Vertex {{ void compute() {{ {body} }} }};")
    command("tilevm", "run", source, status=status)


def test_a_compute_that_is_only_declared_has_no_result() -> None:
    source = write_codelet("struct Bare : SupervisorVertex { bool compute(); };")
    entry = "__runCodelet_Bare"
    Path("bare.s").write_text(f".text\n.supervisor\n.globl {entry}\n{entry}:\n  setzi $m0, 0\n  br $lr\n")
    command("tilevm", "run", compiled(source, Path(), "bare.s"))


def test_uput_takes_any_integer() -> None:
    body = 'ipu::uput<CSR_W_FP_CTL__INDEX>(5UL); printf("%u", ipu::uget<CSR_W_FP_CTL__INDEX>());'
    assert printed_by(body, "#include <ipu_intrinsics>") == "5"


@pytest.mark.parametrize("level", LEVELS)
def test_a_missing_return_is_a_success(level: str) -> None:
    source = write_codelet("volatile int bad; struct Lax : Vertex { bool compute() { if (bad) return 0; } };")
    command("tilevm", "run", compiled(source, Path(), level), "--check")


CONSTRAINED = """
struct [[poplar::constraint("elem(**rows) != elem(*b) && region(*b) != region(*c)")]] Apart : Vertex {
  Vector<Input<Vector<int>>> rows;
  Input<int> b, c;
  bool compute() {
    const auto upper = [](const int& x) { return unsigned(&x) >= TMEM_REGION1_BASE_ADDR; };
    const auto bank = [&](const int& x) { return unsigned(&x) & (upper(x) ? -32768 : -16384); };
    for (const auto& row : rows)
      if (bank(row.front()) == bank(*b) || bank(row.back()) == bank(*b)) return false;
    return upper(*b) != upper(*c);
  }
};
"""


@pytest.mark.parametrize("places, status", [({}, 0), ({"b": "bank13"}, 0), ({"c": "region1"}, 0),
                                            ({"b": "region0", "c": "region0"}, 2)])
def test_a_run_files_buffers_keep_to_constraints(places: dict[str, str], status: int) -> None:
    text = f'sources = ["{write_codelet(CONSTRAINED)}"]\n'
    text += 'launch = [{vertex = "Apart", fields = {rows = ["a", "d"], b = "b", c = "c"}}]\n'
    for name in "abcd":
        text += f'[[buffer]]\nname = "{name}"\ntype = "i32"\ncount = 5000\n'
        text += f'place = "{places[name]}"\n' if name in places else ""
    Path("run.toml").write_text(text)
    assert ("share a region" in command("tilevm", "run", ".", status=status).stderr) == (status != 0)


def test_a_buffer_leaves_interleaved_memory_to_a_later_rival() -> None:
    source = write_codelet("""struct [[poplar::constraint("region(*a) != region(*b)")]] Apart : Vertex {
      Input<int> a;
      Input<Vector<int, VectorLayout::SPAN, 16, true>> b;
      bool compute() { return unsigned(&*a) < TMEM_REGION1_BASE_ADDR; }
    };""")
    Path("run.toml").write_text(f"""sources = ["{source}"]
        launch = [{{vertex = "Apart", fields = {{a = "a", b = "b"}}}}]
        buffer = [{{name = "a", type = "i32", count = 1}}, {{name = "b", type = "i32", count = 4}}]""")
    command("tilevm", "run", ".")


def test_printf_counts_what_it_prints(capfd: pytest.CaptureFixture[str]) -> None:
    """The host's C library makes the text, and the tile the count."""
    numbers = ("0.0, -0.0, 0.5, 1.5, 2.5, 9.5, 9.9999995, 99999.95, 999999.5, 1e6, 1e-4, "
               "0.000099999999, 0.1, -123.456, 1.0625, 1e100, 9.9999999e99, 1e-300, 5e-324, "
               "0x1.fffffffffffffp-1022, 1.7e308, INFINITY, -NAN")
    calls = [("double", numbers, "%f %.0f %+.3f %#.0f %e %.0E %g %.0g %.3g %#.8g %.17G %12g %a %.2a"),
             ("int", "0, 7, -1, 300, -2147483647 - 1, 65",
              "%d %+.3i %.0d %-9u %#x %#o %#.3o %hhd %hu %ld a%%%p"),
             ("long long", "-5, 1LL << 62", "%lld %llu %#jX"), ("const char*", '"", "tile"', "%s %3s %.2s")]
    for kind, values, formats in calls:
        text = f"""#include <print.h>
        #include <cmath>
        using Value = {kind};
        const Value values[] = {{{values}}};
        struct Print : Vertex {{ Input<Vector<char>> format; void compute() {{
          for (const Value value : values) printf("|%d\\n", printf(format.data(), value));
        }} }};"""
        kernel = tilevm.Kernel(compiled(write_codelet(text), Path()))
        for each in formats.split():
            device = tilevm.Device(kernel)
            device.allocate_array("format", np.frombuffer(each.encode() + b"\0", "i1"))
            device.launch(**device.allocate_vertex("state", "Print", {"format": "format"}))
            lines = [line.split("|") for line in capfd.readouterr().out.splitlines()]
            assert len(lines) == values.count(",") + 1
            assert [[text, str(len(text))] for text, _ in lines] == lines, each


def test_inline_assembly(codelets: Path) -> None:
    device = device_with(codelets, a=np.arange(20, dtype=np.float32), sums=np.zeros(3, np.float32))
    device.launch(**device.allocate_vertex("state", "SumInAssembly", {"in": "a", "sums": "sums"}))
    assert device.read("sums").tolist() == [sum(range(0, 20, 2)), sum(range(1, 20, 2)), 8]


@pytest.mark.parametrize("metadata, fraction_bits, bias, scale", [(0x83, 3, 8, 3), (0x3e, 2, 16, -2)])
def test_quarters(codelets: Path, metadata: int, fraction_bits: int, bias: int, scale: int) -> None:
    device = device_with(codelets, values=np.zeros(256, np.float32), round_trips=np.zeros(256, np.uint8))
    fields = {"metadata": metadata, "values": "values", "round_trips": "round_trips"}
    device.launch(**device.allocate_vertex("state", "Quarters", fields))
    exponent, fraction = np.divmod(np.arange(128), 2**fraction_bits)
    sizes = ((exponent > 0) + fraction / 2**fraction_bits) * 2.0 ** (np.maximum(exponent, 1) - bias + scale)
    np.testing.assert_array_equal(device.read("values"), [*sizes, np.nan, *-sizes[1:]])
    assert device.read("round_trips").tolist() == list(range(256))


def test_mk21_converts_quarters_as_configured() -> None:
    source = write_codelet("""#include <print.h>
    void show(quarter_metadata metadata) {
      setQuarterConfig(metadata);
      half2 wide;
      asm volatile("f8v2tof16 %0, %1" : "=r"(wide) : "r"(__builtin_bit_cast(float, 0x42)));
      printf("%g ", float(wide[0]));
    }
    struct Show : Vertex {
      void compute() { show({quarter_metadata::f143, 3}), show({quarter_metadata::f152, -2}); }
    };""")
    # In both formats the exponent of 0x42 equals the bias, and its fraction is 2.
    wanted = [(1 + 2 / 8) * 2**3, (1 + 2 / 4) * 2**-2]
    assert list(map(float, command("tilevm", "run", source, "--chip", "mk21").stdout.split())) == wanted


@pytest.mark.parametrize("engine", ["fast", "step"])
def test_prints_come_in_the_order_of_their_calls(codelets: Path, engine: str) -> None:
    printed = command("tilevm", "run", codelets, "--entry", "__runCodelet_Greet", "--engine", engine).stdout
    assert printed.startswith("".join(f"worker {id}\n" for id in reversed(range(6))))


@pytest.fixture(scope="module")
def natively_printed(tmp_path_factory: pytest.TempPathFactory) -> str:
    compiler = shutil.which("clang++-19") or shutil.which("clang++") or "c++"
    program = tmp_path_factory.mktemp("native") / "language"
    flags = ["-std=c++17", "-w", "-fsigned-char", "-ffp-contract=off"]
    subprocess.run([compiler, *flags, CODELETS / "language.cpp", "-o", program], check=True)
    return subprocess.run([program], capture_output=True, text=True, check=True).stdout


@pytest.mark.parametrize("level", LEVELS)
def test_the_language_behaves_as_on_the_host(level: str, natively_printed: str, tmp_path: Path) -> None:
    program = compiled(CODELETS / "language.cpp", tmp_path, level)
    assert command("tilevm", "run", program, "--entry", "main").stdout.startswith(natively_printed)


SCALE = """
struct Scale : Vertex {
  InOut<Vector<float, VectorLayout::SPAN, 8>> data;
  float factor;
  void compute() {
    assert(factor != 0);
    for (float& each : data) each *= factor;
  }
};
"""
RUN_FILE = """
sources = ["codelet.gp"]
cores = 2
[[buffer]]
name = "data"
type = "f32"
count = 50
value = "i"
[[launch]]
vertex = "Scale"
fields = {data = "data", factor = "core + round + 2"}
repeat = 2
[[expect]]
name = "data"
value = "i * (core + 2) * (core + 3)"
"""


def test_a_run_file_names_fields_and_mistakes_have_their_line() -> None:
    compiled(write_codelet(SCALE), Path())
    Path("run.toml").write_text(RUN_FILE)
    assert "results are as expected" in command("tilevm", "run", ".").stderr
    for old, new, status, message in [
        ("factor =", "facter =", 2, "run.toml:11:35: error: the vertex 'Scale' has no field 'facter'"),
        (', factor = "core + round + 2"', "", 2, "the vertex 'Scale' needs a value for 'factor'"),
        ('"f32"', '"i32"', 2, "'data' has elements of float, and the buffer 'data' holds i32"),
        ("count = 50", "count = 50\noffset = 4", 2, "'data' needs an alignment of 8"),
        ('"core + round + 2"', "[1, 2]", 2, "'factor' takes 1 values of f32, not 2"),
        ("repeat = 2", "workers = 6", 2, "a vertex decides a launch's workers"),
        ('"core + round + 2"', "0", 3, "assert(factor != 0);"),
    ]:
        Path("run.toml").write_text(RUN_FILE.replace(old, new))
        assert message in command("tilevm", "run", ".", status=status).stderr
    assert "needs a value for 'data', 'factor'" in command("tilevm", "run", "codelet.gp", status=2).stderr


RECURSION = """
#include <StackSizeDefs.hpp>
#include <TileConstants.hpp>
extern "C" __attribute__((noinline)) int descend(int depth) {
  volatile int frame[20] = {depth};
  return depth == 0 ? 0 : descend(depth - 1) + frame[0];
}
#ifdef STATED
DEF_STACK_USAGE(12 * 1000, STATED);
DEF_STACK_USAGE(512, "a_function_of_another_library");
#endif
struct Deep : Vertex { bool compute() { assert(descend(100) == 5050); return true; } };
"""


def test_a_recursion_overflows_unless_its_stack_is_stated() -> None:
    source = write_codelet(RECURSION)
    assert "stack overflow" in command("tilevm", "run", source, status=3).stderr
    for symbol in ["descend", '"descend"']:
        command("tilevm", "run", source, f"-DSTATED={symbol}", "--check")


def test_too_much_printing_is_a_warning() -> None:
    loud = 'struct Loud : Vertex { void compute() { for (int i = 0; i < 999; ++i) puts("a"); } };'
    result = command("tilevm", "run", write_codelet("#include <print.h>\n" + loud))
    assert f"{999 - result.stdout.splitlines().count('a')} calls of printf are lost" in result.stderr
