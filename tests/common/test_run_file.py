"""run.toml: formulas, placement, structures, launches and refusals."""

import math

import pytest

PROGRAM = """\
.worker
.globl start
start:
  ld32 $m1, $mvertex_base, $mzero, 0
  add $m1, $m1, $m2
  st32 $m1, $mvertex_base, $mzero, 0
  exitz $mzero
"""


def run(tilevm, text, *arguments, status=0):
    tilevm.write("add.S", PROGRAM)
    launch = "" if "[[launch]]" in text else '\n[[launch]]\nentry = "start"\nrepeat = 0\n'
    return tilevm(
        "run", tilevm.write("run.toml", 'sources = ["add.S"]\n' + text + launch), *arguments, status=status
    )


def buffer(name, **keys):
    return f'[[buffer]]\nname = "{name}"\n' + "".join(f"{key} = {value}\n" for key, value in keys.items())


def test_formulas(tilevm):
    cases = {
        "1 + 2 * 3 - 8 / 3": 5,
        "7 / 2.0": 3.5,
        "-7 % 3": -1,
        "1 << 4 | 3 & 1": 17,
        "0x10 + 1e1": 26,
        "N > 2 && N < 4 ? 10 : 20": 10,
        "0 && 1 / 0": 0,
        "!5 || ~0 == -1": 1,
        "HALF": 1.5,
        "u8(257)": 1,
        "i8(200)": -56,
        "f16(2049)": 2048,
        "sum(k, 4, sum(j, k, j))": 4,
        "largest(k, N, -k * k - 1)": -1,
        "max(2, abs(-3))": 3,
        "exp(1)": math.e,
        "t[2] + count(t)": 7,
        "packed(64, 16, 3)": 4,
    }
    text = '[defines]\nN = 5\n[constants]\nHALF = "N / 2.0"\n'
    text += buffer("t", place='"host"', type='"i32"', count="'N'", value="'i * i'")
    text += buffer("out", place='"host"', type='"f64"', value=list(cases))
    out = run(tilevm, text, "-DN=3", "--dump", "out").stdout
    assert [float(line) for line in out.split()] == list(cases.values())


def test_a_computed_nan_is_the_same_on_every_host(tilevm):
    formulas = ["0.0 / 0", "inf - inf", "sqrt(-1)", "pow(-1, 0.5)", "-nan * 2", "1.0 % 0"]
    text = buffer("out", place='"host"', type='"f32"', value=formulas)
    assert run(tilevm, text, "--dump", "out:x32").stdout.split() == ["0x7fc00000"] * len(formulas)


def test_structures_pack_pointers_as_poplar_does(tilevm):
    text = buffer("a", type='"f32"', count=5, place='"region1"') + buffer(
        "b", type='"f32"', count=3, align=64, offset=4
    )
    text += buffer(
        "state",
        place='"region0"',
        fields="""[
        {u8 = 1}, {u16 = 2}, {ptr = "b", offset = 8}, {span = "a"}, {short_span = "b"}, {scaled_ptr128 = "a"},
        {f16 = 1.0}, {delta_list = ["a", "b"], align = 4}, {span = [{ptr = "a"}, {ptr = "b"}]}]""",
    )
    out = run(tilevm, text, "--dump", "state:u32", "--dump", "state.7:u32", "--dump", "state.8:u32").stdout
    words = [int(line) for line in out.split()]
    a, b = words[-2:]
    assert a == 0x80000 and b % 64 == 4
    assert words[:7] == [0x20001, b + 8, a, 5, b | 3 << 20, a >> 4 | 0x3C00 << 16, a]
    assert words[7] >> 24 == 2 and words[9] == 2
    assert words[10:12] == [5 << 19, (b - a) // 4 | 3 << 19]


def test_launches_repeat_and_copy_between_cores(tilevm):
    text = (
        "cores = 3\n"
        + buffer("n", type='"i32"', count=1, value='"100 * core"')
        + """
[[launch]]
entry = "start"
arguments = ["&n"]
registers = {m2 = "round + 1"}
repeat = 2
copy = [{from = "n", to = "n", from_core = "(core + 1) % cores"}]
[[expect]]
name = "n"
value = "n[(core + 2) % cores, 0] + 3"
"""
    )
    assert run(tilevm, text, "--dump", "n").stdout.split() == ["203", "3", "103"]


@pytest.mark.parametrize(
    "tolerance, status", [("tolerance = 0.02", 0), ("relative_tolerance = 0.001", 1), ("", 1)]
)
def test_tolerances(tilevm, tolerance, status):
    text = buffer("v", place='"region1"', type='"f32"', value=[2.0])
    run(tilevm, text + f'[[expect]]\nname = "v"\nvalue = 2.01\n{tolerance}\n', status=status)


def test_a_file_saved_on_windows_reads_the_same(tilevm):
    tilevm.write("add.S", PROGRAM)
    text = 'sources = ["add.S"]\n[[launch]]\nentry = "start"\narguments = ["&n"]\nregisters = {m2 = 4}\n'
    text += buffer("n", type='"i32"', value=[1])
    tilevm.write("run.toml", b"\xef\xbb\xbf" + text.rstrip().replace("\n", "\r\n").encode())
    assert tilevm("run", ".", "--dump", "n").stdout == "5\n"


TABLE = buffer("t", place='"host"', type='"i32"', count=2)


@pytest.mark.parametrize(
    "text, line, message",
    [
        ("core = 2\n", 2, "did you mean 'cores'?"),
        ("cores = \n", 2, "error: "),
        ("version = 2\n", 2, "reads version 1"),
        ("version = 1e40\n", 2, "reads version 1"),
        (buffer("t", fields='[{delta_list = ["t"], align = 1e40}]'), 4, "needs 'align'"),
        ('chip = "mk9"\n', 2, "unknown chip"),
        (buffer("strt", value=1), 3, "did you mean 'start'?"),
        (buffer("t", place='"bank99"', type='"i32"', count=1), 3, "no free place"),
        (buffer("t", place='"region1"', type='"i32"', count=10**6), 3, "do not fit"),
        (TABLE + 'value = "1 +"\n', 7, "at the end of the formula"),
        (TABLE + 'value = "1 / i"\n', 7, "divides by zero"),
        (TABLE + 'value = "cre"\n', 7, "did you mean 'core'?"),
        (TABLE + 'value = "t[0]"\n', 7, "has not been given values"),
        (TABLE + 'value = "0.5"\n', 7, "cannot hold 0.5"),
        (TABLE + 'value = "sum(k, 1 << 40, k)"\n', 7, "terms"),
        (TABLE + 'value = "' + "(" * 5000 + '"\n', 7, "nested"),
        ('cores = "A"\n[constants]\nA = "A + 1"\n', 4, "in terms of itself"),
    ],
)
def test_refusals_name_their_line(tilevm, text, line, message):
    errors = run(tilevm, text, status=2).stderr
    assert errors.startswith(f"run.toml:{line}:") and message in errors
