"""Files from the first release of each format version still open and run. Never rebuild or edit them."""

import os
import re
import subprocess
from pathlib import Path

import pytest

TILEVM = Path(os.environ["TILEVM_BUILD"]) / "bin/tilevm"
HERE = Path(__file__).parent
TARGETS = ["ipu", "dpu", "wse"]
IMAGES = sorted(HERE.glob("version*/*/program.elf"))
OBJECTS = sorted(HERE.glob("version*/*/program.o"))


def each(files):
    return pytest.mark.parametrize("kept", files, ids=lambda file: str(file.relative_to(HERE)))


def tilevm(*arguments, status=0):
    result = subprocess.run([TILEVM, *arguments], capture_output=True, text=True, timeout=120)
    assert result.returncode == status, result.stdout + result.stderr
    return result


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_every_version_of_the_image_format_is_kept():
    newest = int(re.search(r"image format (\d+)", tilevm("--version").stdout)[1])
    for version in range(1, newest + 1):
        for target in TARGETS:
            folder = HERE / f"version{version}" / target
            assert folder / "program.elf" in IMAGES
            assert folder / "program.o" in OBJECTS or target == "wse"


def test_every_version_of_run_toml_is_kept():
    files = HERE.glob("version*/*/run.toml")
    kept = {int(re.match(r"version = (\d+)", file.read_text())[1]) for file in files}
    assert kept == set(range(1, max(kept) + 1))
    Path("run.toml").write_text(f"version = {max(kept) + 1}\n")
    assert "this release reads version" in tilevm("run", ".", status=2).stderr


@each(IMAGES + OBJECTS)
@pytest.mark.parametrize("engine", ["fast", "step"])
def test_it_runs(kept, engine):
    inputs = [kept] if kept in OBJECTS else []
    result = tilevm("run", kept.parent, *inputs, "--engine", engine, "--dump", "out")
    assert "results are as expected" in result.stderr
    assert [float(value) for value in result.stdout.split()[-4:]] == [2.5 * x for x in (-2, 0, 2, 4)]


@each(IMAGES + OBJECTS)
def test_it_still_names_its_source_lines(kept):
    tilevm("run", kept.parent, kept, "--trace", "trace.txt")
    (source,) = [file for file in kept.parent.glob("program.*") if file.suffix in (".S", ".c", ".csl")]
    lines = source.read_text().splitlines()
    named = re.findall(rf"{re.escape(source.name)}:(\d+)", Path("trace.txt").read_text())
    assert any(re.search(r"f32mul|\* factor|@fmuls", lines[int(number) - 1]) for number in named)


@each([kept for kept in IMAGES + OBJECTS if "version1" not in kept.parts])
def test_it_keeps_its_changed_machine(kept):
    assert "clock_mhz = 123.5" in tilevm("run", kept.parent, kept).stderr
