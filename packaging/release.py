"""`tools/dev release`: checks a self-contained build, and packs it as an archive and a wheel.

usage: release.py BUILD OUTPUT_FOLDER
"""

from __future__ import annotations

import platform
import re
import shutil
import sys
import tarfile
import tempfile
from pathlib import Path

import wheel_backend
from bundle import SYSTEM_LIBRARY, host_binaries, needed_libraries, output_of
from licenses import collect_licenses

# The newest symbol versions of a system with glibc 2.28, such as Red Hat Enterprise Linux 8.
NEWEST_VERSIONS = {"GLIBC": (2, 28), "GCC": (7, 0, 0)}
MOST_BYTES = 60_000_000


def is_old_enough(version: str) -> bool:
    """For a symbol version of the system's libraries, such as GLIBC_2.17."""
    match = re.fullmatch(r"(GLIBC|GCC)_([\d.]+)", version)
    return match is not None and tuple(map(int, match[2].split("."))) <= NEWEST_VERSIONS[match[1]]


def unmet_needs(prefix: Path) -> list[str]:
    """What the prefix's binaries need that neither the prefix nor a system with glibc 2.28 has."""
    binaries = host_binaries(prefix)
    shipped = {binary.name for binary in binaries}
    problems = []
    for binary in binaries:
        versions = output_of("readelf", "--version-info", binary).split("File: ")[1:]
        versions_of = {text.split()[0]: re.findall(r"Name: (\S+)", text) for text in versions}
        for library in needed_libraries(binary):
            if SYSTEM_LIBRARY.fullmatch(library):
                lacking = [version for version in versions_of.get(library, []) if not is_old_enough(version)]
            else:
                lacking = [] if library in shipped else [library]
            problems += [f"{binary.relative_to(prefix)} needs {need}" for need in lacking]
    return problems


def without_owner(entry: tarfile.TarInfo) -> tarfile.TarInfo:
    entry.uid = entry.gid = 0
    entry.uname = entry.gname = ""
    return entry


def release(build: Path, output: Path) -> None:
    output.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        prefix = Path(scratch, f"{wheel_backend.NAME}-linux-{platform.machine()}")
        wheel_backend.install(build, prefix)
        # tools/dev runs this with the environment's own Python.
        collect_licenses(build, prefix, Path(sys.prefix).resolve())
        if problems := unmet_needs(prefix):
            sys.exit("error: the release would need more than glibc 2.28:\n  " + "\n  ".join(problems))

        archive = Path(scratch, f"{prefix.name}.tar.xz")
        with tarfile.open(archive, "w:xz") as packed:
            packed.add(prefix, prefix.name, filter=without_owner)
        if (size := archive.stat().st_size) > MOST_BYTES:
            sys.exit(f"error: the archive would have {size:,} bytes, and may have {MOST_BYTES:,}")
        shutil.move(archive, output / archive.name)

        tag = "manylinux_{}_{}_{}".format(*NEWEST_VERSIONS["GLIBC"], platform.machine())
        for name in archive.name, wheel_backend.pack_prefix(prefix, tag, output):
            print(f"{output / name}: {(output / name).stat().st_size / 1e6:.1f} MB")


if __name__ == "__main__":
    release(*map(Path, sys.argv[1:]))
