"""The man page and the completion, against what --help says."""

import re
import shlex

import pytest


@pytest.fixture
def complete(shell, installed):
    def offers(*words):
        """What bash is offered for the last word."""
        words = ["tilevm", *words]
        script = f"""source "$prefix/share/bash-completion/completions/tilevm"
            set +e
            COMP_WORDS=({shlex.join(words)}) COMP_CWORD={len(words) - 1}
            _tilevm tilevm {shlex.join([words[-1], words[-2]])}
            printf '%s\\n' "${{COMPREPLY[@]}}" """
        return set(shell(installed, script).splitlines()) - {""}

    return offers


def options_in(text):
    """From the lines that begin with options, as those of --help and of the page both do."""
    beginnings = re.findall(r"^ {2,10}(-[-\w]+(?:, *-[-\w]+)*)", text, re.MULTILINE)
    return {option for each in beginnings for option in re.split(", *", each)}


def test_both_have_every_command_and_option(shell, installed, complete):
    path = '"$prefix/share/man/man1/tilevm.1"'
    assert shell(installed, f"groff -man -ww -z {path}") == ""
    page = shell(installed, f"groff -man -Tascii -P-cbou -rLL=400n {path}")
    sections = dict(re.findall(r"^   tilevm (\w+)\n(.*?)(?=^ {0,3}\S)", page, re.MULTILINE | re.DOTALL))
    commands = re.findall(r"^  (\w+) ", shell(installed, "tilevm --help"), re.MULTILINE)
    assert "run" in commands and list(sections) == commands
    assert set(commands) <= complete("")
    for command in commands:
        options = options_in(shell(installed, f"tilevm {command} --help"))
        assert "--help" in options
        assert options_in(sections[command]) == options
        assert complete(command, "-") == options


def test_values_are_completed(complete, tmp_path):
    (tmp_path / "my kernel.c").touch()
    (tmp_path / "my folder").mkdir()
    assert complete("run", "--engine", "") == {"fast", "interpreter", "step"}
    assert complete("run", "--engine", "=", "s") == {"step"}
    assert complete("asm", "--chip", "ws") == {"wse2", "wse3"}
    assert complete("run", "--check", "my") == {"my kernel.c", "my folder"}
    assert complete("run", "-I", "my") == {"my folder"}
    assert complete("run", "--cores", "") == set()
    assert complete("run", "kernels/wse/ri") == {"kernels/wse/ring_dot"}
