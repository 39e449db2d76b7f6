"""The folder that cslc writes."""

from __future__ import annotations

import json
import os
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tilevm_ffi import HOME

from .errors import UsageError, refuse

# A PE's x and y, a colour, and a side of its router.
Port = tuple[int, int, int, int]


@dataclass(frozen=True)
class Stream:
    """The port through which the host sends to, or receives from, a program built with SdkLayout."""

    x: int
    y: int
    color: int
    side: int
    is_input: bool
    size: int

    @property
    def port(self) -> Port:
        return self.x, self.y, self.color, self.side


def command_path(name: str) -> Path:
    return Path(HOME, "bin", name)


def run_cslc(arguments: Sequence[str], folder: Path | None = None) -> str:
    """Returns the compiler's warnings."""
    result = subprocess.run([str(command_path("cslc")), *arguments], cwd=folder, stderr=subprocess.PIPE,
                            encoding="utf-8", errors="replace", check=False)
    if result.returncode != 0:
        raise UsageError(result.stderr)
    return result.stderr


def read_json(path: Path) -> Any:
    try:
        return json.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise refuse(f"cannot read {path}: {error.strerror}; is this the folder that cslc wrote?") from None
    except ValueError as error:
        raise refuse(f"{path} is damaged: {error}") from None


class SdkCompileArtifacts:
    def __init__(self, path: str | os.PathLike[str]) -> None:
        # Host programs may change folder before they load.
        self.folder = Path(path).resolve()
        self.image = self.folder / "bin" / "out.elf"
        self.settings = read_json(self.folder / "out.json")
        self.exports = read_json(self.folder / "out_rpc.json")["rpc_symbols"]
        # SdkLayout adds these two.
        self.streams = {name: Stream(**fields) for name, fields in self.settings.get("streams", {}).items()}
        self.initial_data = self.settings.get("initial_data", [])

    def add_port_mapping(self, file: str | os.PathLike[str]) -> SdkCompileArtifacts:
        self.streams.update({name: Stream(**fields) for name, fields in read_json(Path(file)).items()})
        return self
