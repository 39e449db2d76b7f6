"""Writes short programs into the present folder, and runs them on changed machines."""

import json
import os
import re
import subprocess
from pathlib import Path

import pytest

BUILD = Path(os.environ["TILEVM_BUILD"])
PROGRAMS = Path(__file__).parent / "programs"


def command(*words, status=0, options=None):
    environment = os.environ if options is None else {**os.environ, "TILEVM_OPTIONS": options}
    result = subprocess.run(
        list(map(str, words)), capture_output=True, text=True, timeout=300, env=environment
    )
    assert status is None or result.returncode == status, result.stdout + result.stderr
    return result


def tilevm(*arguments, **settings):
    return command(BUILD / "bin/tilevm", *arguments, **settings)


def write(name, text):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text(text)
    return name


def machine(settings):
    return [f"--machine={key}={value}" for key, value in settings.items()]


def statistics(*arguments, status=0):
    tilevm("run", *arguments, "--stats", "stats.json", status=status)
    return json.loads(Path("stats.json").read_text())


def dpu(code):
    """The arguments that run some start-up code, in a program that has 64 bytes called `out`."""
    text = f'.text; .globl __bootstrap; __bootstrap: {code}\nstop\n.section .dpu_host, "aw"; .balign 8\n'
    return [write("dpu.S", text + ".globl out; out: .zero 64; .size out, 64\n"), "--target=dpu"]


def ipu(code, context="worker"):
    end = "exitz $mzero" if context == "worker" else "br $lr"
    text = f".{context}; .align 8; .globl _start; _start: {code}\n{end}\n"
    return [
        write("ipu.S", text + ".data; .align 8; .globl out; out: .zero 64; .size out, 64\n"),
        "--target=ipu",
    ]


WAFER_PRELUDE = r"""
.macro copy to, from, options=0
  ldsr dest, zero, \to
  ldsr src0, zero, \from
  v.mov32 dest, src0, \options
.endm
.data
.p2align 4
.globl out
out: .zero 64
.size out, 64
"""


def wafer(*programs, routes="", chip="wse2"):
    """A row of PEs. A program is its code, and then after `.data` its data."""
    text = f".wafer {len(programs)}, 1\n{routes}\n"
    for number, program in enumerate(programs):
        code, _, data = program.partition(".data")
        text += f".program {number}\n{WAFER_PRELUDE}{data}\n.text\nmain: {code}\njump r23\n.end_program\n"
        text += f".place {number}, 0, {number}\n"
    return [write("wafer.s", text), f"--chip={chip}"]


def keys_of(chip):
    """The keys that `tilevm chips` prints, with or without a value."""
    keys, table = set(), ""
    for line in tilevm("chips", chip).stdout.splitlines():
        if heading := re.fullmatch(r"\[(.*)\]", line):
            table = heading[1] + "."
        elif key := re.match(r"(?:# )?(\w+) =", line):
            keys.add(table + key[1])
    return keys - {"chip"}


def build_dpu_host():
    if os.environ.get("TILEVM_SANITIZED"):
        pytest.skip("a plain program cannot load a sanitized library")
    command("sh", "-c", 'clang -o host "$0" $(dpu-pkg-config --cflags --libs dpu)', PROGRAMS / "host.c")
