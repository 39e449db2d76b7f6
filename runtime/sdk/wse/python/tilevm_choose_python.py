"""Prints the Python that cs_python is to run. In an unfit one, a script would fail with an obscure message.

The first python3 on PATH is often pyenv's or a cluster's, without NumPy, so a later one may serve instead.
An environment is never passed over, since it holds the user's packages.

Pythons from 3.6 on must be able to read this file.
"""

import importlib.util
import os
import shutil
import subprocess
import sys
from typing import Optional

IS_NEW_ENOUGH = sys.version_info >= (3, 9)
HAS_NUMPY = importlib.util.find_spec("numpy") is not None


def is_environment() -> bool:
    return sys.prefix != sys.base_prefix or os.path.isdir(os.path.join(sys.prefix, "conda-meta"))


def is_fit(python: str) -> bool:
    command = [python, __file__, "--is-fit"]
    return subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE).returncode == 0


def fit_python_on_path() -> Optional[str]:
    for folder in os.get_exec_path():
        python = shutil.which("python3", path=folder)
        if python and is_fit(python):
            return python
    return None


def main(python: str, first_argument: str) -> int:
    is_chosen = bool(os.environ.get("TILEVM_PYTHON")) or is_environment()
    other = None if (IS_NEW_ENOUGH and HAS_NUMPY) or is_chosen else fit_python_on_path()
    if other is None and not IS_NEW_ENOUGH:
        print(f"cs_python: error: {sys.executable} is Python 3.{sys.version_info[1]}, and tilevm needs 3.9 "
              "or later; put a newer python3 on PATH, or name it in TILEVM_PYTHON", file=sys.stderr)
        return 2
    # A module such as pip, or the one behind cs_readelf, needs no NumPy.
    if other is None and not HAS_NUMPY and first_argument != "-m":
        print(f"cs_python: warning: {sys.executable} lacks NumPy, which the cerebras modules need; run "
              "`cs_python -m pip install numpy`, or name another Python in TILEVM_PYTHON", file=sys.stderr)
    print(other or python)
    return 0


if __name__ == "__main__":
    if sys.argv[1] == "--is-fit":
        sys.exit(not (IS_NEW_ENOUGH and HAS_NUMPY))
    sys.exit(main(sys.argv[1], sys.argv[2]))
