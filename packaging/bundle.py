"""The last step of installing a self-contained build: copies in the shared libraries that it needs.

usage: bundle.py HOME ENVIRONMENT

HOME is the installation's lib/tilevm, and ENVIRONMENT is the conda environment that it was built in.
"""

from __future__ import annotations

import os
import re
import subprocess
import sys
from pathlib import Path

# glibc, and the unwinder that glibc itself loads. A process can have only one of each.
SYSTEM_LIBRARY = re.compile(r"(lib(c|m|dl|rt|pthread|gcc_s)|ld-linux-[\w-]+)\.so\.\d")
BUNDLED = "lib/bundled"


def output_of(*command: str | Path) -> str:
    environment = {**os.environ, "LC_ALL": "C"}
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True, env=environment).stdout


def host_binaries(folder: Path) -> list[Path]:
    """The ELF files for this computer's processor, which leaves out guest programs."""

    def magic_and_machine(path: Path) -> bytes:
        with path.open("rb") as file:
            header = file.read(20)
        return header[:4] + header[18:]

    ours = magic_and_machine(Path(sys.executable))
    files = [path for path in sorted(folder.rglob("*")) if path.is_file() and not path.is_symlink()]
    return [path for path in files if magic_and_machine(path) == ours]


def needed_libraries(binary: Path) -> list[str]:
    return re.findall(r"\(NEEDED\).*\[(.*)\]", output_of("readelf", "--dynamic", binary))


def private_name(library: str) -> str:
    """The loader keeps one library of each name, and a user's process may already hold an older one."""
    return library.replace(".so", "-tilevm.so", 1)


def original_name(library: str) -> str:
    return library.replace("-tilevm.so", ".so", 1)


def with_system_folders(library: bytes, environment: Path) -> bytes:
    """conda writes the environment's path into a library's strings, and leaves spare zeros after each."""

    def rewritten(match: re.Match[bytes]) -> bytes:
        is_terminfo = match[1] == b"/share/terminfo"
        text = b"/etc/terminfo:/lib/terminfo:/usr/share/terminfo" if is_terminfo else b"/usr" + match[1]
        if len(text) >= len(match[0]):
            sys.exit(f"bundle.py: error: a library has no room for the path {text.decode()}")
        return text.ljust(len(match[0]), b"\0")

    library = re.sub(re.escape(bytes(environment)) + rb"([^\0]*)\0+", rewritten, library)
    # conda's ncurses looks for xterm in a folder named 78, and Linux systems keep it in one named x.
    return library.replace(b"%s/./%02x/%s\0", b"%s/./%c/%s\0\0\0")


def bundle(home: Path, environment: Path) -> None:
    (home / BUNDLED).mkdir(exist_ok=True)
    binaries = host_binaries(home)
    # The loop also reaches the copies that it appends.
    for binary in binaries:
        for library in needed_libraries(binary):
            is_ours = (home / "lib" / library).exists() or (home / BUNDLED / library).exists()
            if is_ours or SYSTEM_LIBRARY.fullmatch(library):
                continue
            if library.startswith("libstdc++"):
                sys.exit(f"bundle.py: error: {binary} needs {library}, which would clash with the system's")
            copy = home / BUNDLED / private_name(library)
            if not copy.exists():
                original = environment / "lib" / library
                copy.write_bytes(with_system_folders(original.read_bytes(), environment))
                output_of("patchelf", "--set-soname", copy.name, copy)
                binaries.append(copy)
            output_of("patchelf", "--replace-needed", library, copy.name, binary)

        origins = [binary.parent]
        # A library may be loaded through its link in the prefix's lib/, which is then its $ORIGIN.
        if binary.parent == home / "lib":
            origins.append(home.parent)
        folders = [os.path.relpath(home / name, origin) for origin in origins for name in ("lib", BUNDLED)]
        output_of("patchelf", "--set-rpath", ":".join(f"$ORIGIN/{folder}" for folder in folders), binary)


if __name__ == "__main__":
    home, environment = map(Path, sys.argv[1:])
    os.environ["PATH"] = f"{environment}/bin:{os.environ['PATH']}"
    bundle(home, environment)
