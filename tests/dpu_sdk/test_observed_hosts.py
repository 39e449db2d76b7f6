"""What TILEVM_OPTIONS writes for a DPU host does not depend on the host's pace, or on whether it forks."""

import json
import os
import subprocess
from pathlib import Path

import pytest

HOME = Path(os.environ["TILEVM_BUILD"])
PROGRAMS = Path(__file__).parent / "programs"
ALL_OUTPUTS = "--trace trace --timeline timeline --profile profile --report report --stats stats --check"


@pytest.fixture(scope="module")
def built(tmp_path_factory: pytest.TempPathFactory) -> Path:
    folder = tmp_path_factory.mktemp("built")
    script = """dpu-upmem-dpurte-clang -O2 -DNR_TASKLETS=3 -o racy "$0/racy.c"
                for host in paced_host forking_host; do
                  clang -pthread -o $host "$0/$host.c" $(dpu-pkg-config --cflags --libs dpu)
                done"""
    environment = {"PATH": f"{HOME}/bin:{os.environ['PATH']}"}
    subprocess.run(["bash", "-ec", script, PROGRAMS], cwd=folder, env=environment, check=True)
    return folder


def outputs_of(built: Path, command: str, options: str, status: int = 0) -> dict[str, str]:
    """Runs a host. Returns its standard error and each file that it wrote, by name, and removes the files."""
    before = set(built.iterdir())
    result = subprocess.run(f"./{command}".split(), cwd=built, env={"TILEVM_OPTIONS": options},
                            capture_output=True, text=True, timeout=120)
    outputs = {"stderr": result.stderr}
    for path in set(built.iterdir()) - before:
        outputs[path.name] = path.read_text()
        path.unlink()
    assert result.returncode == status, result.stderr
    return outputs


def differing(first: dict[str, str], second: dict[str, str]) -> list[str]:
    return [name for name in first | second if first.get(name) != second.get(name)]


def dpus_in_order(trace: str) -> list[int]:
    """The DPU of each run of lines."""
    dpus = [int(line.split()[2]) for line in trace.splitlines()]
    return [dpu for dpu, previous in zip(dpus, [None, *dpus]) if dpu != previous]


@pytest.mark.parametrize("pace", ["quick", "sleepy", "reversed"])
def test_the_pace_of_callbacks_changes_no_output(built: Path, pace: str) -> None:
    expected = outputs_of(built, "paced_host in-order 0", ALL_OUTPUTS, status=3)
    assert sorted(expected) == ["profile", "report", "stats", "stderr", "timeline", "trace"]
    assert dpus_in_order(expected["trace"]) == [0, 1, 2, 3, 4, 5] * 3
    assert [launch["cores"] for launch in json.loads(expected["stats"])["launches"]] == [3, 3, 6, 6]
    assert {event["pid"] for event in json.loads(expected["timeline"])["traceEvents"]} == {1, 2, 3, 4, 5, 6}
    assert "data race on 'total'" in expected["stderr"] and "DPU 3" not in expected["stderr"]
    assert differing(outputs_of(built, f"paced_host {pace} 0", ALL_OUTPUTS, status=3), expected) == []


def test_statistics_alone_list_launches_as_the_host_asked_for_them(built: Path) -> None:
    expected = outputs_of(built, "paced_host in-order 0", "--stats stats")
    assert "stats" in expected
    assert differing(outputs_of(built, "paced_host reversed 0", "--stats stats"), expected) == []


def test_faults_are_explained_as_the_host_asked_for_their_launches(built: Path) -> None:
    options = "--profile profile --waits waits"
    expected = outputs_of(built, "paced_host in-order 1", options)
    assert expected["stderr"].index("DPU 0") < expected["stderr"].index("DPU 3")
    assert differing(outputs_of(built, "paced_host reversed 1", options), expected) == []


def test_output_behind_a_callback_that_never_returns_is_written_at_exit(built: Path) -> None:
    outputs = outputs_of(built, "paced_host abandoned 0", ALL_OUTPUTS, status=3)
    assert dpus_in_order(outputs["trace"]) == [3, 4, 5] * 3
    assert "data race on 'total'" in outputs["stderr"]


def test_waits_lists_the_locks_of_the_last_deadlock(built: Path) -> None:
    waits = outputs_of(built, "paced_host in-order 1", "--waits waits")["waits"]
    assert "deadlock" in waits and "taken_twice" in waits and "DPU 3" in waits
    assert "waits" not in outputs_of(built, "paced_host in-order 0", "--waits waits")


@pytest.mark.parametrize("options", ["--stats stats", "--stats stats --trace trace --timeline timeline"])
def test_a_child_that_exits_leaves_the_files_of_its_parent_whole(built: Path, options: str) -> None:
    expected = outputs_of(built, "forking_host", options)
    assert len(json.loads(expected["stats"])["launches"]) == 3
    assert differing(outputs_of(built, "forking_host forks", options), expected) == []


def test_processes_that_fork_before_their_runs_each_have_a_file(built: Path) -> None:
    outputs = outputs_of(built, "forking_host forks twice", "--stats s.json")
    files = [json.loads(text) for name, text in outputs.items() if name.endswith(".json")]
    assert "s.json" in outputs and [len(each["launches"]) for each in files] == [3, 3]
