import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import wheel_backend

BUILD = Path(os.environ["TILEVM_BUILD"])
CC, CXX = os.environ["CC"], os.environ["CXX"]
# In a conda environment, the compilers and CMake lie beside Python.
SYSTEM_PATH = f"{Path(sys.executable).parent}:{os.defpath}"
ODD_NAME = "un préfixe"


def folder_with_only(folder, programs):
    """A folder for PATH that has these of the system's programs and no others."""
    folder.mkdir()
    for name in programs:
        (folder / name).symlink_to(shutil.which(name))
    return folder


@pytest.fixture(scope="session")
def installed(tmp_path_factory):
    """From `cmake --install`, and then moved."""
    folder = tmp_path_factory.mktemp("installed")
    subprocess.run(["cmake", "--install", BUILD, "--prefix", folder / "first"], check=True)
    return (folder / "first").rename(folder / ODD_NAME)


@pytest.fixture(scope="session")
def environment(tmp_path_factory):
    """A virtual environment with the wheel in it."""
    folder = tmp_path_factory.mktemp("environment")
    wheel = folder / wheel_backend.pack_wheel(BUILD, folder)
    prefix = folder / ODD_NAME
    subprocess.run(
        [sys.executable, "-m", "venv", "--without-pip", "--system-site-packages", prefix], check=True
    )
    subprocess.run([prefix / "bin/python3", "-m", "pip", "install", "--no-index", wheel], check=True)
    return prefix


@pytest.fixture
def shell(tmp_path):
    def run(prefix, script):
        """Runs with only the prefix's bin added to a bare environment, and returns all that was printed."""
        variables = {"PATH": f"{prefix}/bin:{SYSTEM_PATH}", "prefix": str(prefix), "LANG": "C.UTF-8"}
        variables.update(CC=CC, CXX=CXX)
        result = subprocess.run(
            ["bash", "-eo", "pipefail", "-c", script],
            cwd=tmp_path,
            env=variables,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=300,
        )
        assert result.returncode == 0, result.stdout
        return result.stdout

    return run
