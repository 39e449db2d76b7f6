"""pip's build back end (PEP 517). The wheel holds what `cmake --install` gives, for Python's own prefix."""

from __future__ import annotations

import os
import re
import shlex
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


def run(*command: str | Path) -> None:
    subprocess.run(command, cwd=ROOT, check=True)


def project_field(name: str) -> str:
    """A field of the project() command in the top CMakeLists.txt."""
    pattern = rf'project\(tilevm[^)]* {name} ("[^"]*"|\S+)'
    values = re.findall(pattern, (ROOT / "CMakeLists.txt").read_text())
    return values[0].strip('"')


NAME = f"tilevm-{project_field('VERSION')}"
METADATA = f"""Metadata-Version: 2.1
Name: tilevm
Version: {project_field("VERSION")}
Summary: {project_field("DESCRIPTION")}
License: Apache-2.0
Requires-Python: >=3.11
Requires-Dist: numpy
"""


def replace_links(prefix: Path) -> None:
    """A wheel has no links. Those in lib/tilevm become copies, or scripts if they name a system's command."""
    home = prefix / "lib/tilevm"
    for link in [path for path in prefix.rglob("*") if path.is_symlink()]:
        target = link.parent / link.readlink()
        link.unlink()
        if not link.is_relative_to(home):
            continue
        if not target.is_relative_to(home):
            link.write_text(f'#!/bin/sh\nexec {shlex.quote(str(target))} "$@"\n')
            link.chmod(0o755)
        elif target.is_dir():
            shutil.copytree(target, link)
        else:
            shutil.copy(target, link)


def write_description(folder: Path, commands: list[str]) -> None:
    python = f"cp{sysconfig.get_config_var('py_version_nodot')}"
    platform = re.sub("[-.]", "_", sysconfig.get_platform())
    folder.mkdir()
    (folder / "METADATA").write_text(METADATA)
    (folder / "WHEEL").write_text(
        f"Wheel-Version: 1.0\nGenerator: tilevm\nRoot-Is-Purelib: false\nTag: {python}-{python}-{platform}\n"
    )
    entries = "".join(f"{command} = tilevm_launcher:main\n" for command in commands)
    (folder / "entry_points.txt").write_text(f"[console_scripts]\n{entries}")


def pack_wheel(build: Path, wheel_directory: Path) -> str:
    with tempfile.TemporaryDirectory() as scratch:
        contents = Path(scratch, "contents")
        prefix = contents / f"{NAME}.data/data"
        run("cmake", "--install", build, "--prefix", prefix, "--strip")
        write_description(contents / f"{NAME}.dist-info", sorted(os.listdir(prefix / "bin")))
        replace_links(prefix)
        shutil.move(next(prefix.glob("lib/*/dist-packages/tilevm.pth")), contents)
        shutil.copy(ROOT / "packaging/tilevm_launcher.py", contents)
        run(sys.executable, "-m", "wheel", "pack", contents, "--dest-dir", scratch)
        wheel = next(Path(scratch).glob("*.whl"))
        shutil.move(wheel, wheel_directory / wheel.name)
        return wheel.name


def build_wheel(
    wheel_directory: str, config_settings: object = None, metadata_directory: object = None
) -> str:
    build = ROOT / "build-wheel"
    options = ["-DBUILD_TESTING=OFF", f"-DPython_EXECUTABLE={sys.executable}"]
    run("cmake", "--preset", "default", "--fresh", "-B", build, *options)
    jobs = os.environ.get("CMAKE_BUILD_PARALLEL_LEVEL") or str(len(os.sched_getaffinity(0)))
    run("cmake", "--build", build, "--parallel", jobs, "--target", "tilevm_installable")
    return pack_wheel(build, Path(wheel_directory))


def build_sdist(sdist_directory: str, config_settings: object = None) -> str:
    """The files of the last commit."""
    archive = Path(sdist_directory, f"{NAME}.tar.gz").resolve()
    with tempfile.TemporaryDirectory() as scratch:
        description = Path(scratch, "PKG-INFO")
        description.write_text(METADATA)
        run("git", "archive", f"--prefix={NAME}/", f"--add-file={description}", "-o", archive, "HEAD")
    return archive.name
