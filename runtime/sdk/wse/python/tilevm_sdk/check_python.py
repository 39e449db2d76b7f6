"""cs_python runs this before a script, which in an unfit Python would fail with an obscure message.

Pythons from 3.6 on must be able to read this file.
"""

import importlib.util
import sys


def main(first_argument: str) -> int:
    if sys.version_info < (3, 9):
        print(f"cs_python: error: {sys.executable} is Python 3.{sys.version_info[1]}, and tilevm needs 3.9 "
              "or later; put a newer python3 on PATH, or name it in TILEVM_PYTHON", file=sys.stderr)
        return 2
    # A module such as pip, or the one behind cs_readelf, needs no NumPy.
    if first_argument != "-m" and importlib.util.find_spec("numpy") is None:
        print(f"cs_python: warning: {sys.executable} lacks NumPy, which the cerebras modules need; run "
              "`cs_python -m pip install numpy`, or name another Python in TILEVM_PYTHON", file=sys.stderr)
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
