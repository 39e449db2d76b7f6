"""The appliance client, with this computer as the appliance. Options that book a cluster change nothing."""

from __future__ import annotations

import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any, TypeVar

from . import runtime
from .artifacts import command_path, run_cslc
from .errors import refuse

_Self = TypeVar("_Self")


def output_folder_in(arguments: list[str]) -> str:
    """The folder that a cslc command line writes."""
    folder = "out"
    for argument, following in zip(arguments, [*arguments[1:], ""]):
        if argument == "-o":
            folder = following
        elif argument.startswith("-o="):
            folder = argument.removeprefix("-o=")
    return folder


def compiled_folder(artifact_path: str) -> Path:
    """The folder that cslc wrote within an artifact."""
    settings = sorted(Path(artifact_path).glob("*/out.json"))
    return settings[0].parent if settings else Path(artifact_path)


def _copy(source: Path, destination: Path) -> None:
    if not source.exists():
        raise refuse(f"there is no file or folder '{source}'")
    destination.parent.mkdir(parents=True, exist_ok=True)
    if source.is_dir():
        shutil.copytree(source, destination, dirs_exist_ok=True)
    else:
        shutil.copy(source, destination)


class SdkCompiler:
    def __init__(self, **cluster_options: Any) -> None:
        """The compiler needs no resources of its own."""

    def __enter__(self: _Self) -> _Self:
        return self

    def __exit__(self, *exception: object) -> None:
        """Nothing was booked."""

    def compile(self, app_path: str, csl_main: str, options: str, out_path: str = ".") -> str:
        """Returns the path of the artifact: a new folder in `out_path` that holds cslc's."""
        arguments = shlex.split(options)
        Path(out_path).mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory() as draft:
            output = Path(draft, Path(output_folder_in(arguments)).name)
            sys.stderr.write(run_cslc([csl_main, *arguments, f"--output={output}"], Path(app_path)))
            artifact = Path(tempfile.mkdtemp(prefix="cs_", dir=out_path)).resolve()
            shutil.move(output, artifact)
        return str(artifact)


class SdkLauncher:
    """Runs shell commands in a copy of an artifact."""

    def __init__(self, artifact_path: str, simulator: bool = False, **cluster_options: Any) -> None:
        self._workspace = tempfile.TemporaryDirectory()
        self._folder = Path(self._workspace.name)
        _copy(Path(artifact_path), self._folder)

    def __enter__(self: _Self) -> _Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._workspace.cleanup()

    def stage(self, filename: str) -> None:
        _copy(Path(filename), self._folder / Path(filename).resolve().name)

    def run(self, *commands: str) -> str:
        """Returns what the commands print. %CMADDR% becomes an empty address, which means the emulator."""
        search_path = f"{command_path('cs_python').parent}{os.pathsep}{os.environ.get('PATH', os.defpath)}"
        output = ""
        for command in commands:
            result = subprocess.run(command.replace("%CMADDR%", "''"), shell=True, cwd=self._folder,
                                    env={**os.environ, "PATH": search_path}, stdout=subprocess.PIPE,
                                    stderr=subprocess.STDOUT, encoding="utf-8", errors="replace", check=False)
            output += result.stdout
            if result.returncode != 0:
                raise refuse(f"'{command}' ended with status {result.returncode}:\n{output}")
        return output

    def download_artifact(self, artifact_name: str, out_path: str) -> None:
        _copy(self._folder / artifact_name, Path(out_path))


class SdkRuntime(runtime.SdkRuntime):
    """Loads and runs on entering a `with` block, and stops on leaving it."""

    def __init__(self, artifact_path: str, simulator: bool = False, **cluster_options: Any) -> None:
        super().__init__(compiled_folder(artifact_path))

    def start(self) -> None:
        self.load()
        self.run()

    def is_simulator(self) -> bool:
        return True

    def __enter__(self) -> SdkRuntime:
        self.start()
        return self

    def __exit__(self, kind: type[BaseException] | None, *details: object) -> None:
        if kind is None and self._last_step == "run":
            self.stop()
