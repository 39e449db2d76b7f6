"""What the tests of the IPU's compiler share."""

from __future__ import annotations

import os
import subprocess
from pathlib import Path

BIN = Path(os.environ["TILEVM_BUILD"]) / "bin"
CODELETS = Path(__file__).parent / "codelets"
# Debian's LLVM has no assertions, so this is the only check of what the back end hands on.
VERIFY = ["-mllvm", "-verify-machineinstrs"]
LEVELS = ["-O0", "-O3"]


def command(name: str, *arguments: object, status: int = 0) -> subprocess.CompletedProcess[str]:
    words = [str(BIN / name), *map(str, arguments)]
    result = subprocess.run(words, capture_output=True, text=True, errors="replace", timeout=600)
    assert result.returncode == status, result.stdout + result.stderr
    return result


def compiled(source: Path, folder: Path, *flags: str) -> Path:
    product = folder / f"{source.stem}.gp"
    command("popc", *VERIFY, *flags, source, "-o", product)
    return product


def write_codelet(text: str, name: str = "codelet.cpp") -> Path:
    Path(name).write_text("#include <poplar/Vertex.hpp>\nusing namespace poplar;\n" + text)
    return Path(name)
