"""Slips that must be named, and must cost the user nothing."""

import numpy as np
import pytest

COUNT = "#include <defs.h>\n__host int count;\nint main(void) { count = NR_TASKLETS; }\n"


@pytest.mark.parametrize(
    "name, text, options, message",
    [
        ("a.c", COUNT, ["--entry=mian"], "did you mean 'main'?"),
        ("a.c", COUNT + "int count_up(void) { return 1; }", ["--entry=cou"], "did you mean 'count_up'?"),
        ("a.csl", "export fn sum_rows() void {}", ["--entry=rows"], "did you mean 'sum_rows'?"),
        ("a.s", ".glbl start\n", ["--target=ipu"], "did you mean '.globl'?"),
        ("a.csl", 'const m = @import_module("<maht>");\nfn main() void { m.sqrt(1.0); }', [], "'<math>'?"),
        ("a.c", "#include <mram.h>\n__mram char big[1 << 27];\n", [], "after 'big': MRAM has room"),
    ],
)
def test_the_cause_is_named(tilevm, name, text, options, message):
    assert message in tilevm("run", tilevm.write(name, text), *options, status=2).stderr


def test_the_shortest_entries_with_a_partial_name_are_listed(tilevm):
    names = [f"Fill_{'x' * length}" for length in range(7, 0, -1)]
    text = "".join(f".globl {name}\n{name}: exitz $mzero\n" for name in [*names, "Add"])
    source = tilevm.write("a.S", text)
    advice = tilevm("run", source, "--entry=fill", status=2).stderr.partition("one of these?")[2]
    assert advice.split() == [*names[:1:-1], "and", "2", "more"]


def test_a_misspelt_option_in_the_environment(tilevm, monkeypatch):
    monkeypatch.setenv("TILEVM_OPTIONS", "--chekc")
    message = tilevm("run", tilevm.write("a.c", COUNT), status=2).stderr
    assert message == "TILEVM_OPTIONS: error: unknown option '--chekc'\nhelp: did you mean '--check'?\n"


@pytest.mark.parametrize("command", ["run", "sweep"])
def test_a_misspelt_macro(tilevm, command):
    assert (
        "did you mean 'NR_TASKLETS'?" in tilevm(command, tilevm.write("a.c", COUNT), "-DNR_TASKLET=2").stderr
    )
    tilevm.write("b.c", COUNT + "int other = NR_TASKLET;\n")
    assert "NR_TASKLETS" not in tilevm(command, "b.c", "-DNR_TASKLET=2").stderr


def test_an_output_never_replaces_a_header(tilevm):
    tilevm.write("count.h", COUNT)
    result = tilevm("asm", tilevm.write("a.c", '#include "count.h"\n'), "-S", "-o", "count.h", status=2)
    assert "would destroy a source" in result.stderr and tilevm.read("count.h") == COUNT


def test_one_bad_output_keeps_the_others(tilevm):
    source, stats = tilevm.write("a.c", COUNT), tilevm.write("stats", "old")
    tilevm("run", source, "--stats", stats, "--dump=count=absent/count.npy", status=2)
    assert tilevm.read(stats) == "old"


def test_a_replaced_output_stays_private(tilevm):
    stats = tilevm.path / tilevm.write("stats", "old")
    stats.chmod(0o600)
    tilevm("run", tilevm.write("a.c", COUNT), "--stats", stats)
    assert "cycles" in stats.read_text() and stats.stat().st_mode & 0o777 == 0o600


def test_a_dash_as_an_output_and_in_a_name(tilevm):
    assert '"cycles"' in tilevm("run", "--stats=-", "--", tilevm.write("-x.c", COUNT)).stdout


def test_findings_come_before_the_fault_that_they_cause(tilevm):
    source = "#include <defs.h>\nint main() { volatile char a[2000]; a[1500] = a[me()] = 1; halt(); }\n"
    message = tilevm("run", tilevm.write("a.c", source), "--check", status=3).stderr
    errors = [line for line in message.splitlines() if "error:" in line]
    assert "stack overflow" in errors[0] and "halt" in errors[1]


def test_comparing_nothing_is_no_success(tilevm):
    tilevm.write("a.c", COUNT)
    plan = 'sources = ["a.c"]\nexpect = [{name = "count", value = "5", where = "0"}]\n'
    message = tilevm("run", tilevm.write("run.toml", plan)).stderr
    assert "compares no value of 'count'" in message and "as expected" not in message


@pytest.mark.parametrize(
    "array, message",
    [(np.zeros(1, "i2,i2"), "holds records"), (np.uint64([2**63 + 5]), "cannot hold 9223372036854775813")],
)
def test_arrays_that_cannot_be_loaded(tilevm, array, message):
    np.save(tilevm.path / "a.npy", array)
    assert message in tilevm("run", tilevm.write("a.c", COUNT), "--set=count=a.npy", status=2).stderr
