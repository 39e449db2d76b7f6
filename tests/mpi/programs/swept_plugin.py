"""The instructions of custom.S, as a script might vary them: by a variable, and by a file in its folder."""

import os
from pathlib import Path

from tilevm_plugin import instruction

BIAS = int(Path("bias").read_text())


@instruction("madd inout, in, imm", cycles=int(os.environ["MADD_CYCLES"]))
def multiply_add(value, factor, addend):
    return value * factor + addend + BIAS


@instruction("divmod out, out, in, in")
def divide(dividend, divisor):
    return dividend // divisor, dividend % divisor
