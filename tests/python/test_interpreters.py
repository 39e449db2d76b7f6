"""Which Python cs_python runs, and that all of the shipped Python loads in this one."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import BUILD, ROOT


def cs_python(*arguments, first_on_path, **variables):
    variables.update(PATH=f"{first_on_path}:{os.environ['PATH']}", PYTHONDONTWRITEBYTECODE="1")
    command = [BUILD / "bin/cs_python", *arguments]
    return subprocess.run(command, env=variables, capture_output=True, text=True)


@pytest.fixture
def bare(tmp_path):
    """A virtual environment without NumPy."""
    folder = tmp_path / "un environnement"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder], check=True)
    return folder


def test_the_python_on_the_path_runs_and_is_told_that_it_lacks_numpy(bare):
    result = cs_python("-c", "import sys; print(sys.prefix)", first_on_path=bare / "bin")
    assert (result.returncode, result.stdout) == (0, f"{bare}\n")
    assert result.stderr.startswith(f"cs_python: warning: {bare}/bin/python3 lacks NumPy")


def test_a_python_without_numpy_that_is_no_environment_is_passed_over(tmp_path):
    for name, options in [("bare", "-S"), ("fit", "")]:
        python = tmp_path / name / "python3"
        python.parent.mkdir()
        real = os.path.realpath(sys.executable)
        python.write_text(f'#!/bin/sh\nCHOSEN={name} exec "{real}" {options} "$@"\n')
        python.chmod(0o755)
    if os.path.isdir(f"{sys.base_prefix}/conda-meta") or sys.prefix != sys.base_prefix:
        pytest.skip("the tests' own Python is an environment")
    result = cs_python("-c", "import numpy, os; print(os.environ['CHOSEN'])",
                       first_on_path=f"{tmp_path}/bare:{tmp_path}/fit")
    assert (result.returncode, result.stdout, result.stderr) == (0, "fit\n", "")


def test_a_variable_names_another_python(bare):
    result = cs_python("-c", "import cerebras.sdk.client, sys; print(sys.prefix)", first_on_path=bare / "bin",
                       TILEVM_PYTHON=sys.executable)
    assert (result.returncode, result.stdout, result.stderr) == (0, f"{sys.prefix}\n", "")
    result = cs_python("run.py", first_on_path=bare / "bin", TILEVM_PYTHON="python0")
    assert result.returncode == 2 and "cannot find 'python0'" in result.stderr


def test_an_old_python_is_refused(bare):
    Path("sitecustomize.py").write_text("import sys; sys.version_info = (3, 8, 0)")
    result = cs_python("-c", "print('ran')", first_on_path=bare / "bin", PYTHONPATH=os.getcwd())
    assert (result.returncode, result.stdout) == (2, "")
    assert "is Python 3.8, and tilevm needs 3.9" in result.stderr


def test_reading_an_image_needs_no_numpy(bare):
    result = cs_python("-m", "tilevm_sdk.readelf", "missing.elf", first_on_path=bare / "bin")
    assert result.returncode == 2 and len(result.stderr.splitlines()) == 1 and "missing.elf" in result.stderr


def test_every_shipped_module_imports_without_a_warning():
    folders = [BUILD / "lib", BUILD / "lib/python3", BUILD / "share/tilevm/wse-python", ROOT / "packaging",
               ROOT / "runtime/device/dpu"]
    modules = ["tilevm", "dpu"] + [".".join(file.relative_to(folder).with_suffix("").parts)
                                   for folder in folders[2:] for file in folder.rglob("*.py")]
    assert "cerebras.elf.cself" in modules and "tilevm_launcher" in modules
    subprocess.run([sys.executable, "-B", "-Werror", "-c", f"import {', '.join(modules)}"], check=True,
                   env={"PYTHONPATH": os.pathsep.join(map(str, folders))})
