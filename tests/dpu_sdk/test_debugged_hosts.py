"""`--debug` and `dpu-lldb` stop an unmodified host program at its launches."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

HOME = Path(os.environ["TILEVM_BUILD"])
PROGRAMS = Path(__file__).parents[1] / "dap" / "programs"
# In a conda environment, the compilers lie beside Python.
PATH = f"{HOME}/bin:{Path(sys.executable).parent}:{os.defpath}"


@pytest.fixture(scope="module")
def built(tmp_path_factory: pytest.TempPathFactory) -> Path:
    """A host that launches `output = input + 1` on two DPUs, for the inputs 10, 20 and 30."""
    folder = tmp_path_factory.mktemp("built")
    script = """dpu-upmem-dpurte-clang -O2 -o add "$0/add.c"
                clang -o host "$0/host.c" $(dpu-pkg-config --cflags --libs dpu)"""
    subprocess.run(["bash", "-ec", script, PROGRAMS], cwd=folder, env={"PATH": PATH}, check=True)
    return folder


def debug(built: Path, command: str, commands: str, options: str = "", status: int = 0) -> str:
    result = subprocess.run(command.split(), cwd=built, env={"PATH": PATH, "TILEVM_OPTIONS": options},
                            input=commands.replace("; ", "\n"), stdout=subprocess.PIPE,
                            stderr=subprocess.STDOUT, text=True, timeout=120)
    assert result.returncode == status, result.stdout
    return result.stdout


def news_in(output: str) -> list[str]:
    return re.findall(r"^(Launch \d|input = \d+|output \d+)$", output, flags=re.M)


def test_each_launch_stops_until_the_user_quits(built: Path) -> None:
    output = debug(built, "./host", "p input; c; p input; quit", "--debug")
    assert news_in(output) == [
        "Launch 1", "input = 10", "output 11", "Launch 2", "input = 20", "output 21", "output 31"]


def test_a_breakpoint_lasts_and_the_host_sees_a_change(built: Path) -> None:
    commands = "break main core 1 if input >= 30; c; set input = 40; next; rc; rc; c; p input; c"
    output = debug(built, "dpu-lldb host", commands)
    assert news_in(output) == [
        "Launch 1", "output 11", "output 21", "Launch 3", "input = 40", "input = 40", "output 41"]


def test_other_tools_see_each_launch_once_and_unchanged(built: Path) -> None:
    debug(built, "./host", "", "--trace plain")
    commands = "si 9; rsi 4; set input = 1; c; c; c"
    output = debug(built, "./host", commands, "--debug --trace debugged --stats s")
    assert "cannot be changed" in output and "output 11" in output
    assert (built / "debugged").read_text() == (built / "plain").read_text()
    assert len(json.loads((built / "s").read_text())["launches"]) == 3


def test_dpu_lldb_takes_a_dpu_program_and_explains_lldbs_options(built: Path) -> None:
    assert "output = 1\n" in debug(built, "dpu-lldb add", "c; p output")
    assert "not implemented" in debug(built, "dpu-lldb --batch host", "", status=2)
