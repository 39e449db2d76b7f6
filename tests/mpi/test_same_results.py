"""A command gives the same output, files and exit status on any number of processes as without MPI.

Starting MPI takes longer than the cases, so one script runs them all. That also shows that a run serves one
host after another, in other folders than its own.
"""

import json
from pathlib import Path

import pytest
from launching import needs_mpi, run, spread

pytestmark = needs_mpi

REPORTS = "--stats $OUT/stats.json --profile $OUT/profile --report $OUT/report --check"
TRACES = "--trace $OUT/trace --timeline $OUT/timeline"
PLUGIN = '--machine "$TESTS/machines/programs/plugin.py"'

# For each case: its command, its exit status, and a file with some text that shows that it did its job.
CASES = {
    "ranks": ("./ranks_host", 0, "stdout", "number 12"),
    "ranks in turns": (f'TILEVM_OPTIONS="--jobs 1 {REPORTS} {TRACES}" ./ranks_host', 3, "stderr", "DPU 3"),
    "a rank's fault": (
        'TILEVM_OPTIONS="--machine clock_mhz=100" ./ranks_host fault', 0, "stderr", "\nuneven.c:"),
    "a filtered trace": (
        f'TILEVM_OPTIONS="{TRACES} --trace-cores 5,12 --trace-cycles 100-900,2000-2400" ./ranks_host',
        0, "timeline", "waiting for DMA"),
    "a function's trace": (
        'TILEVM_OPTIONS="--trace $OUT/trace --trace-function absent" ./ranks_host', 2, "stderr", "'absent'"),
    "callbacks": (f'TILEVM_OPTIONS="{REPORTS} {TRACES}" ./paced_host reversed 0', 3, "trace", "DPU 5"),
    "a deadlock": (
        'TILEVM_OPTIONS="--waits $OUT/waits" ./paced_host in-order 1 2>&1 | sort', 0, "waits", "taken by"),
    "forks": ('TILEVM_OPTIONS="--stats $OUT/stats.json" ./forking_host 1', 0, "stats.json", "launches"),
    "DPUs": (
        f"tilevm run racy --cores 7 --set rounds=core*core --dump total {REPORTS}", 3, "stderr", "[race]"),
    "printf": (
        "tilevm run uneven --cores 4 --set number=core --engine step", 0, "stdout", "number 2\nnumber 3"),
    "a plug-in": (
        f"tilevm run custom --cores 2 {PLUGIN} --dump out {REPORTS} {TRACES}",
        0, "stdout", "142\n23\n" * 2),
    "a sweep over a plug-in": (
        'cd $OUT; for bias in 600 6000; do echo $bias >bias; MADD_CYCLES=50 tilevm run "$OLDPWD/custom" '
        '--cores 2 --machine "$OLDPWD/swept_plugin.py" --dump out; done',
        0, "stdout", "742\n123\n" * 2 + "6142\n1023\n" * 2),
    "tiles": (f"tilevm run ipu/reduction -D COUNT=40 {REPORTS} {TRACES}", 0, "stderr", "as expected"),
    "a tile's fault": (f"tilevm run tiles --cores 7 --set failing=5 {REPORTS}", 3, "stderr", "in tile 5"),
    "full logs": ("tilevm run chatty --entry chat --cores 3", 0, "stderr", "tile 2 printed more"),
    "a limit": ("tilevm run tiles --cores 40 --max-cycles 300", 3, "stderr", "did not finish"),
    "a graph": (f'TILEVM_OPTIONS="{REPORTS} {TRACES}" ./graph_host', 0, "stdout", "column 7 at cycle"),
    "a graph's large copies": ("./graph_host large", 0, "stdout", "hash"),
    "a vertex's fault": (f'TILEVM_OPTIONS="{REPORTS}" ./graph_host fault', 3, "stderr", "in tile 16"),
    # These compare with a model of their own.
    "random graphs": (
        '"$TILEVM_BUILD/tests/test_poplar" -sf="*random_graph*,*engine_test*,*vertex_test*"',
        0, "stdout", "SUCCESS"),
    "the library": ('"$TILEVM_PYTHON" library_host.py', 0, "stdout", "core=6"),
    # Only two processes have loaded the DPU's instructions, so the others number the wafer's differently.
    "a wafer's plug-in": (f"tilevm run column {PLUGIN} --dump out {REPORTS}", 0, "stats.json", '"madd": 5'),
    "a stencil": (
        f"tilevm run wse/heat_stencil -D down=7 -D tile=2 -D steps=3 {REPORTS} {TRACES}",
        0, "stderr", "as expected"),
    "a wafer's filtered trace": (
        f"tilevm run wse/heat_stencil -D down=7 -D tile=8 -D steps=3 {TRACES} --trace-cores 5,9,22 "
        "--trace-cycles 300-700,1500-1600", 0, "timeline", "colour"),
    "a wafer's deadlock": (
        f'TILEVM_OPTIONS="{REPORTS} {TRACES} --waits $OUT/waits" cs_python wafer_host.py starve',
        3, "waits", "PE (2, 1)"),
    "a PE's fault": ("cs_python wafer_host.py fail", 3, "stderr", "PE (2, 1)"),
    "a signal's handler": ("cs_python wafer_host.py spin", 1, "stderr", "the alarm has ended"),
}


def outputs_of_all_cases(built, folder, processes=None):
    script = ""
    for number, (command, *_) in enumerate(CASES.values()):
        script += f'OUT="{folder}/{number}"; mkdir "$OUT"; ({command}) >"$OUT/stdout" 2>"$OUT/stderr"\n'
        script += 'echo $? >"$OUT/status"\n'
    shell = ["sh", "-c", f'cd "{built}"\n{script}']
    result = run(shell if processes is None else spread(processes, *shell), folder)
    assert result.returncode == 0, result.stderr
    return {
        name: {path.name: path.read_text() for path in Path(folder, str(number)).iterdir()}
        for number, name in enumerate(CASES)
    }


@pytest.fixture(scope="module")
def plain(built, tmp_path_factory):
    return outputs_of_all_cases(built, tmp_path_factory.mktemp("plain"))


@pytest.fixture(scope="module", params=[1, 2, 3, 5])
def under_mpi(built, tmp_path_factory, request):
    return outputs_of_all_cases(built, tmp_path_factory.mktemp("spread"), request.param)


@pytest.mark.parametrize("name", CASES)
def test_the_case_shows_what_it_is_meant_to(plain, name):
    _, status, file, text = CASES[name]
    assert int(plain[name]["status"]) == status, plain[name]["stdout"] + plain[name]["stderr"]
    assert text in "\n" + plain[name][file]
    assert "stats.json" not in plain[name] or json.loads(plain[name]["stats.json"])["cycles"] > 0


@pytest.mark.parametrize("name", CASES)
def test_the_outputs_are_those_of_one_process(plain, under_mpi, name):
    expected, found = plain[name], under_mpi[name]
    assert found["stderr"] == expected["stderr"]
    assert [file for file in expected | found if expected.get(file) != found.get(file)] == []
