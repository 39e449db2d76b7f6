"""How the findings of --check reach the user: at once, in one order, and only if they are not suppressed."""

import os
import signal
import subprocess

import pytest

BUGS = """#include <defs.h>
__host volatile int total, size = 4000, values[4];
static void count(void) {
  total += 1 + me();
}
int main(void) {
  count();
  if (me() == 0) values[size] = 1;
  return 0;
}
"""


def findings_in(text):
    """The place and the kind of each finding."""
    lines = [line for line in text.splitlines() if line.endswith("]") and "error:" in line]
    return sorted((":".join(line.split(":")[:2]), line.rsplit("[", 1)[1][:-1]) for line in lines)


RACE = ("src/bugs.c:4", "race")
BOUNDS = ("src/bugs.c:8", "bounds")


@pytest.mark.parametrize(
    "rules, left",
    [
        ("# nothing yet\n", [RACE, BOUNDS]),
        ("race bugs.c:4", [BOUNDS]),
        ("race src/bugs.c:1-7  # a comment", [BOUNDS]),
        ("race count", [BOUNDS]),
        ("race bugs.c:7", [BOUNDS]),
        ("race bugs.c:8\nbounds count\nrace gs.c", [RACE, BOUNDS]),
        ("bounds *.c", [RACE]),
        ("* bugs.c:8", [RACE]),
        ("\ufeffrace\t*\r\n\r\nbounds ma*\r\n", []),
    ],
)
def test_findings_are_suppressed_by_kind_and_place(tilevm, rules, left):
    source = tilevm.write("src/bugs.c", BUGS)
    options = ["-DNR_TASKLETS=2", "--check", "--suppress", tilevm.write("known.txt", rules)]
    assert findings_in(tilevm("run", source, *options, status=3 if left else 0).stderr) == left


@pytest.mark.parametrize(
    "rule, message",
    [
        ("races *", "'races' is not a kind of finding"),
        ("race", "expected a place after 'race'"),
        ("race a.c:9-3", "expected FILE:LINE or FILE:FIRST-LAST, not 'a.c:9-3'"),
        ("race a.c:4:11", "expected FILE:LINE"),
        ("race a.c:", "expected FILE:LINE"),
    ],
)
def test_a_bad_suppression_is_refused_at_its_line(tilevm, rule, message):
    rules = tilevm.write("known.txt", f"race *\n{rule}\n")
    result = tilevm("run", tilevm.write("bugs.c", BUGS), "--check", "--suppress", rules, status=2)
    assert f"known.txt:2:1: error: {message}" in result.stderr


def test_suppressions_come_from_the_environment_too(tilevm):
    tilevm.write("known.txt", "bounds main")
    command = [tilevm.command, "run", tilevm.write("bugs.c", BUGS)]
    for options, status in [("", 3), ("--suppress known.txt", 0), ("--suppress absent.txt", 2)]:
        environment = {**os.environ, "TILEVM_OPTIONS": f"--check {options}"}
        result = subprocess.run(command, cwd=tilevm.path, env=environment, capture_output=True)
        assert result.returncode == status


HANGS = {
    "hang.c": "volatile int a[4], n = 4;\nint main(void) {\n  a[n] = 1;\n  for (;;) a[0] += 1;\n}\n",
    "hang.S": ".worker\n.globl _start\n_start: brz $m3, 1f; nop\n1: bri 1b\n",
    "hang.csl": """export var a: [4]u16;
export var n: u16 = 4;
task spin() void { a[n] = 1; while (true) {} }
comptime { @bind_local_task(spin, @get_local_task_id(8)); @activate(@get_local_task_id(8)); }
layout { @set_rectangle(1, 1); @set_tile_code(0, 0); }
""",
}


@pytest.mark.parametrize("name", HANGS)
def test_a_finding_is_printed_while_the_program_hangs(tilevm, name):
    target = ["--target=ipu"] if name.endswith(".S") else []
    command = ["timeout", "200", tilevm.command, "run", tilevm.write(name, HANGS[name]), "--check", *target]
    with subprocess.Popen(command, cwd=tilevm.path, stderr=subprocess.PIPE, text=True) as process:
        assert process.stderr is not None
        first = process.stderr.readline()
        is_running = process.poll() is None
        process.send_signal(signal.SIGTERM)
    assert first.startswith(f"{name}:3:") and "error:" in first and is_running


def test_the_findings_are_the_same_for_any_number_of_host_threads(tilevm):
    """The later DPUs come to their bugs sooner, and each has a bug of its own as well as a shared one."""
    cases = "".join(f"  if (id == {dpu}) values[4 + id] = 1;\n" for dpu in range(4))
    tilevm.write(
        "bugs.c",
        "#include <defs.h>\n__host volatile int id, values[4]; int main(void) {\n"
        f"  for (volatile int i = 0; i < 300000 >> 3 * id; ++i) continue;\n{cases}"
        "  values[4000 + id] = 1;\n}\n",
    )
    tilevm.write("run.toml", 'sources = ["bugs.c"]\ncores = 4\n[[buffer]]\nname = "id"\nvalue = "core"\n')
    ways = [["--jobs=1"], ["--jobs=2"], ["--jobs=4"], ["--engine=interpreter"]]
    texts = {tilevm("run", "run.toml", "--check", *way, status=3).stderr for way in ways}
    assert len(texts) == 1
    errors = [line for line in texts.pop().splitlines() if "error:" in line]
    assert [(int(line.split(":")[1]), line.split("(DPU ")[1][0]) for line in errors] == [
        (4, "0"),
        (8, "0"),
        (5, "1"),
        (6, "2"),
        (7, "3"),
    ]
