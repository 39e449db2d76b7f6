"""Runs the commands that the README and the reference pages show."""

import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from manual import PAGES, ROOT, agrees, blocks, output_of, page, prose

PROGRAMS = Path(__file__).parent / "programs"
OURS = r"(?:tilevm|dpu-upmem-dpurte-clang) "


def commands_of(path):
    """The lines of shell blocks, and the commands within the text that are complete."""
    scripts = [block.text for block in blocks(path) if block.language in ("sh", "")]
    lines = [line.partition(" #")[0].strip() for line in "".join(scripts).splitlines()]
    quoted = re.findall(r"`(tilevm \w+ (?:--reference [a-z]+|[\w/]*[/.][^`]*))`", prose(path))
    # What follows a sweep's `--` is the reader's own project.
    return [
        command
        for command in dict.fromkeys(lines + quoted)
        if re.match(OURS, command) and "..." not in command and " -- " not in command
    ]


@pytest.fixture
def readers_files():
    """The files that pages show, and stand-ins for those that they leave to the reader."""
    shutil.copytree(PROGRAMS, ".", dirs_exist_ok=True)
    for name in ["kernel.c", "task.c"]:
        shutil.copy("double.c", name)
    np.save("a.npy", np.array([40, 2], np.int32))
    for name, source, language in [
        ("double.S", "ipu.md", "asm"),
        ("run.toml", "ipu.md", "toml"),
        ("scale.cpp", "popc.md", "cpp"),
        ("scale.toml", "popc.md", "toml"),
        ("sum.S", "dpu-assembly.md", "asm"),
        ("hello.csl", "csl.md", "zig"),
    ]:
        Path(name).write_text(blocks(page(source), language)[0].text)


def check_printed(path, command, output):
    """Compares with what the page says, or with a sum done here."""
    if command.startswith("tilevm run") and re.search(r" (\.|kernels/\S+|\./scale\.toml)( |$)", command):
        assert output.endswith("results are as expected\n")
    if stated := re.search(rf"`{re.escape(command)}` prints (\d+)", prose(path)):
        assert output.startswith(f"{stated[1]}\n")
    if "hello.csl" in command:
        assert output.split()[:4] == [str(i * i) for i in range(4)]
    if "a.npy" in command:
        assert output.startswith(f"{np.load('a.npy').sum()}\n")
    if row := re.search(rf"^\| `{re.escape(command)}` \|(.*)", prose(path), re.MULTILINE):
        heading = re.findall(r"^\| tasklets \|(.*)", prose(path), re.MULTILINE)[0]
        measured = dict(re.findall(r"^ *\d+ +(?:dpu +)?(\d+) .* ([\d.]+)x ", output, re.MULTILINE))
        assert [measured[tasklets] for tasklets in re.findall(r"\d+", heading)] == re.findall(
            r"[\d.]+", row[1]
        )


@pytest.mark.parametrize(
    "path",
    [path for path in PAGES if commands_of(path)],
    ids=lambda path: path.name,
)
def test_commands(path, readers_files):
    for command in commands_of(path):
        check_printed(path, command, output_of(command))


def test_the_readmes_first_run():
    readme = ROOT / "README.md"
    arguments = re.search(r"^tools/dev run (.*)", readme.read_text(), re.MULTILINE)[1]
    output = output_of(f"tilevm run {arguments}")
    assert agrees(blocks(readme, "text")[0].text, output), output


def test_the_first_run_toml(readers_files):
    Path("run.toml").write_text(blocks(page("run-toml.md"), "toml")[0].text)
    np.save("data.npy", np.arange(256, dtype=np.int32))
    for options in ["", *re.findall(r"`((?:-D|--set) \w+=[\w.]+)`", prose(page("run-toml.md")))]:
        assert output_of(f"tilevm run . {options}").endswith("results are as expected\n")
