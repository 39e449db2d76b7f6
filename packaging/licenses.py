"""Collects the licences of the conda packages whose code is in a release."""

from __future__ import annotations

import json
import os
import shutil
import sys
from pathlib import Path
from typing import Any

from bundle import BUNDLED, original_name, output_of

INTRODUCTION = """\
This release holds code from the packages below, as conda-forge built them. The licences of each are in the
folder of its name. Its recipe, in the repository shown, names its source archive and has its patches.

The libraries in lib/tilevm/lib/bundled are separate files, so you may replace them with builds of your own.
Only their names and the folders that they search differ from conda-forge's. GPL-3.0.txt belongs to the
licences that refer to it.
"""


def files_used(build: Path, prefix: Path, environment: Path) -> set[str]:
    """Every header, linked library and bundled library, relative to the environment."""
    # Ninja's list of headers has one to a line, and its other lines match no file.
    headers = output_of("ninja", "-C", build, "-t", "deps")
    inputs = output_of("ninja", "-C", build, "-t", "inputs", "--no-shell-escape", "tilevm_installable")
    paths = {build / line.strip() for line in (headers + inputs).splitlines()}
    bundled = os.listdir(prefix / "lib/tilevm" / BUNDLED)
    paths |= {environment / "lib" / original_name(name) for name in bundled}
    # The sysroot only describes the user's own glibc and kernel.
    return {os.path.relpath(path.resolve(), environment) for path in paths if "sysroot" not in path.parts}


def information_folder(package: dict[str, Any]) -> Path:
    """A package's licences are not installed, and stay in the package manager's cache."""
    folder = Path(package["extracted_package_dir"], "info")
    if not folder.is_dir():
        sys.exit(f"error: {folder} is gone, and with it a licence; delete .tilevm-conda and run this again")
    return folder


def collect_licenses(build: Path, prefix: Path, environment: Path) -> None:
    records = [json.loads(path.read_text()) for path in sorted(environment.glob("conda-meta/*.json"))]
    packages = {record["name"]: record for record in records}
    used = files_used(build, prefix, environment)
    folder = prefix / "share/doc/tilevm/licenses"
    index = INTRODUCTION
    for name, package in packages.items():
        if used.isdisjoint(package["files"]):
            continue
        information = information_folder(package)
        if "GCC-exception" in package["license"]:
            shutil.copytree(environment / "share/licenses/libstdc++", folder / name)
        else:
            shutil.copytree(information / "licenses", folder / name)
        recipe = json.loads((information / "about.json").read_text()).get("extra", {})
        index += f"\n{name} {package['version']}, build {package['build']}\n  {package['license']}\n"
        if recipe.get("remote_url"):
            index += f"  {recipe['remote_url']} at {recipe['sha']}\n"
    # Neither elfutils' package nor GCC's has the GPL's text, to which both refer.
    shutil.copy(information_folder(packages["patchelf"]) / "licenses/COPYING", folder / "GPL-3.0.txt")
    (folder / "README.txt").write_text(index)
