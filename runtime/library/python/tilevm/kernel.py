"""Building a program."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from typing import Union

from tilevm_ffi import Handle

from ._calls import call, unsigned

Path = Union[str, os.PathLike[str]]


def _text_of(value: object) -> str:
    return str(int(value) if isinstance(value, bool) else value)


def _listed(values: Sequence[Path] | Path) -> list[Path]:
    return [values] if isinstance(values, (str, os.PathLike)) else list(values)


class Kernel:
    """A built program, which any number of devices can load.

    Builds sources and objects, or reads one image. A wafer's layout gets `cores` as its parameter of that
    name. `keep` names symbols that must survive linking although the program neither uses nor exports them.
    `machine` has what --machine takes: keys with their values, or files and KEY=VALUE texts.
    """

    def __init__(self, *sources: Path, target: str = "", chip: str = "", cores: int = 0,
                 defines: Mapping[str, object] | None = None, include_folders: Sequence[Path] = (),
                 c_flags: Sequence[str] = (), keep: Sequence[str] = (),
                 machine: Mapping[str, object] | Sequence[Path] | Path = ()) -> None:
        if isinstance(machine, Mapping):
            machine = [f"{key}={_text_of(value)}" for key, value in machine.items()]
        self._handle = Handle(call(
            "kernel.build", [os.fsencode(source) for source in sources], target, chip,
            unsigned("cores", cores),
            {name: os.fsencode(_text_of(value)) for name, value in (defines or {}).items()},
            [os.fsencode(folder) for folder in _listed(include_folders)],
            [os.fsencode(str(flag)) for flag in _listed(c_flags)], [str(name) for name in _listed(keep)],
            [os.fsencode(argument) for argument in _listed(machine)], release_lock=True))

    @property
    def target(self) -> str:
        return call("kernel.target", self._handle)

    @property
    def chip(self) -> str:
        return call("kernel.chip", self._handle)

    @property
    def warnings(self) -> str:
        return call("kernel.warnings", self._handle)

    def save(self, image_path: Path) -> None:
        call("kernel.save", self._handle, os.fsencode(image_path))
