"""pip's build back end (PEP 517). The wheel holds what `cmake --install` gives, for Python's own prefix."""

from __future__ import annotations

import os
import re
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
METADATA = f"""Metadata-Version: 2.2
Name: tilevm
Version: {project_field("VERSION")}
Summary: {project_field("DESCRIPTION")}
License: Apache-2.0
Requires-Python: >=3.9
Requires-Dist: numpy>=1.19
"""

# The compilers are links to one large program, which takes its name from --as instead.
COMMAND_SCRIPT = """#!/bin/sh
exec "$(dirname "$(readlink -f "$0")")/{program}" --as {name} "$@"
"""


def replace_links(prefix: Path) -> None:
    """A wheel has no links. Those in lib/tilevm become copies, or scripts if they are commands."""
    home = prefix / "lib/tilevm"
    for link in [path for path in prefix.rglob("*") if path.is_symlink()]:
        target = link.parent / link.readlink()
        link.unlink()
        if not link.is_relative_to(home):
            continue
        if link.parent == home / "bin":
            link.write_text(COMMAND_SCRIPT.format(program=target.name, name=link.name))
            link.chmod(0o755)
        elif target.is_dir():
            shutil.copytree(target, link)
        else:
            shutil.copy(target, link)


def write_description(folder: Path, platform: str, commands: list[str]) -> None:
    folder.mkdir()
    (folder / "METADATA").write_text(METADATA)
    (folder / "WHEEL").write_text(
        f"Wheel-Version: 1.0\nGenerator: tilevm\nRoot-Is-Purelib: false\nTag: py3-none-{platform}\n"
    )
    entries = "".join(f"{command} = tilevm_launcher:main\n" for command in commands)
    (folder / "entry_points.txt").write_text(f"[console_scripts]\n{entries}")


def install(build: Path, prefix: Path) -> None:
    run("cmake", "--install", build, "--prefix", prefix, "--strip")


def pack_prefix(installed: Path, platform: str, wheel_directory: Path) -> str:
    with tempfile.TemporaryDirectory() as scratch:
        contents = Path(scratch, "contents")
        prefix = shutil.copytree(installed, contents / f"{NAME}.data/data", symlinks=True)
        write_description(contents / f"{NAME}.dist-info", platform, sorted(os.listdir(prefix / "bin")))
        replace_links(prefix)
        for path in prefix.glob("lib/*/dist-packages/tilevm.pth"):
            path.replace(contents / path.name)
        shutil.copy(ROOT / "packaging/tilevm_launcher.py", contents)
        run(sys.executable, "-m", "wheel", "pack", contents, "--dest-dir", scratch)
        wheel = next(Path(scratch).glob("*.whl"))
        shutil.move(wheel, wheel_directory / wheel.name)
        return wheel.name


def pack_wheel(build: Path, wheel_directory: Path) -> str:
    """A wheel for this machine alone, since it may use the system's libraries."""
    with tempfile.TemporaryDirectory() as scratch:
        install(build, Path(scratch))
        return pack_prefix(Path(scratch), re.sub("[-.]", "_", sysconfig.get_platform()), wheel_directory)


def build_wheel(
    wheel_directory: str, config_settings: object = None, metadata_directory: object = None
) -> str:
    build = ROOT / "build-wheel"
    # pip builds a fresh clone, which lacks the headers that popc ships.
    run("bash", "-c", "root=$PWD && source tools/packages.sh && unpack_libcxx")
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
