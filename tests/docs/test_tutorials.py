"""Follows each tutorial from top to bottom, as a reader would.

| block | what is done with it |
|---|---|
| `console` | each `$ ` line is run, with the `(tilevm) ` lines as its input, and must print what is shown |
| `diff` | changes the last file that the paragraph before it names |
| any other | is written to that file |

Each tutorial's run.toml judges the results. The cycles shown only tie the page to the product: when a
compiler or a timing model changes them, read the text around them again.
"""

import os
import re
from pathlib import Path

import pytest
from manual import PREFIX, ROOT, agrees, blocks, page, shell


def file_of(block):
    names = re.findall(r"`(\w+\.(?:S|c|cpp|csl|py|toml))`", block.introduction)
    assert names, f"no file is named before:\n{block.text}"
    return Path(names[-1])


def change(path, diff):
    lines = diff.splitlines()
    old, new = ("".join(f"{line[1:]}\n" for line in lines if line[:1] != sign) for sign in "+-")
    text = path.read_text()
    assert text.count(old) == 1, f"{path} must have this once:\n{old}"
    path.write_text(text.replace(old, new))


def replay(console):
    before, *steps = re.split(r"^\$ ", console, flags=re.MULTILINE)
    assert steps and not before
    for step in steps:
        command, _, shown = step.partition("\n")
        status, output = shell(command, "".join(re.findall(r"^\(tilevm\) (.*\n)", shown, re.MULTILINE)))
        assert agrees(shown, output), f"$ {command}\n{output}\nbut the page shows\n{shown}"
        if not command.startswith("tilevm debug"):
            assert (status != 0) == ("error:" in shown), f"$ {command}\n{output}\nexits with {status}"


def follow(name):
    for block in blocks(page(name)):
        if block.language == "console":
            replay(block.text)
        elif block.language == "diff":
            change(file_of(block), block.text)
        else:
            file_of(block).write_text(block.text)


@pytest.mark.parametrize("target", ["ipu", "dpu", "wse"])
def test_tutorial(target, monkeypatch, tmp_path):
    # What `source enable.sh` does for the IPU's reader.
    if target == "ipu":
        for variable, folder in [("CPATH", "include"), ("LIBRARY_PATH", "lib"), ("LD_LIBRARY_PATH", "lib")]:
            monkeypatch.setenv(variable, str(PREFIX / folder), prepend=":")
        # A host can link a library that has sanitizers only if it has them too.
        sanitizers = re.findall(r"-fsanitize=\S+", os.environ["CXXFLAGS"])
        monkeypatch.setenv("CCC_OVERRIDE_OPTIONS", "#" + "".join(f" +{flag}" for flag in sanitizers))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    follow(f"tutorial-{target}.md")
    assert "results are as expected" in shell("tilevm run .")[1]


@pytest.mark.parametrize("name", ["tutorial-machines.md", "custom-instructions.md"])
def test_the_pages_on_changed_machines(name):
    follow(name)


def test_adding_an_instruction_quotes_the_source():
    path = page("adding-an-instruction.md")
    excerpts = blocks(path, "cpp") + blocks(path, "text")
    assert excerpts
    for excerpt in excerpts:
        source = re.findall(r"`([\w/]+\.(?:[ch]pp|txt))`", excerpt.introduction)[-1]
        assert "".join(excerpt.text.split()) in "".join((ROOT / source).read_text().split()), source


def test_the_added_instruction_runs():
    path = page("adding-an-instruction.md")
    (program,), (console,) = blocks(path, "asm"), blocks(path, "console")
    file_of(program).write_text(program.text)
    replay(console.text)


def test_only_what_is_elided_may_differ():
    assert agrees("a\n...\nd ... f\n", "a\nb\nc\nd e f\n")
    assert agrees("a\n...\nb\n", "a\nb\n")
    assert not agrees("a\nc\n", "a\nb\nc\n")
    assert not agrees("a\n", "a\nb\n")
    assert not agrees("a ... c\n", "a b\nb c\n")
    assert not agrees("1.5\n", "125\n")
