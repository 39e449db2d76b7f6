"""Reads the manual's pages, and runs the commands that they show."""

import os
import re
import subprocess
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).parents[2]
PREFIX = Path(os.environ.get("TILEVM_BUILD", ROOT / "build"))
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]
FENCE = re.compile(r"^```(\w*)\n(.*?)^```$", re.DOTALL | re.MULTILINE)


class Block(NamedTuple):
    language: str
    text: str
    # The paragraph before it.
    introduction: str


def page(name):
    return ROOT / "docs" / name


def blocks(path, language=None):
    text = path.read_text()
    return [
        Block(found[1], found[2], text[: found.start()].rstrip().rpartition("\n\n")[2])
        for found in FENCE.finditer(text)
        if language in (None, found[1])
    ]


def prose(path):
    return FENCE.sub("", path.read_text())


def tables(path):
    """Each table as a list of rows, without the rule under its headings. A row is a list of cells."""
    found = [text.splitlines() for text in re.findall(r"(?:^\|.*\n)+", prose(path), re.MULTILINE)]
    return [[cells_of(line) for line in [headings, *rows]] for headings, _, *rows in found]


def cells_of(line):
    return [cell.strip() for cell in re.split(r"(?<!\\)\|", line)[1:-1]]


def shell(command, typed=""):
    """The exit status, and both streams as a terminal would show them."""
    result = subprocess.run(
        ["bash", "-c", command], input=typed, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    )
    return result.returncode, result.stdout


def output_of(command):
    status, output = shell(command)
    assert status == 0, f"$ {command}\n{output}"
    return output


def agrees(shown, output):
    """A line of `...` stands for any lines, and `...` within a line for any part of that line."""
    pattern = "".join(
        r"(?:.*\n)*?" if line == "..." else ".*".join(map(re.escape, line.split("..."))) + r" *\n"
        for line in shown.splitlines()
    )
    return re.fullmatch(pattern, output) is not None


def help_of(command=""):
    return output_of(f"tilevm {command} --help")


def subcommands():
    # The headings' case and the options' indentation depend on CLI11's version.
    return re.findall(r"^  (\w+) ", help_of().lower().partition("subcommands:")[2], re.MULTILINE)


def options_of(command=""):
    names = re.findall(r"^ {2,10}(-[-\w]+(?:, *-[-\w]+)*)", help_of(command), re.MULTILINE)
    return {name for each in names for name in re.split(", *", each)}
