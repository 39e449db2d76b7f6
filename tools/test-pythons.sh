#!/usr/bin/env bash
# Tests the Python packages in build/ on the oldest Python and NumPy that tilevm supports, and on the newest.
# mypy checks the language's version, but cannot see what is evaluated on import, or how NumPy has changed.
# micromamba takes both Pythons from conda-forge, into $TILEVM_PYTHONS or else build/pythons.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build=$root/build
pythons=${TILEVM_PYTHONS:-$build/pythons}

# Takes the name of an environment, and its packages.
test_with() {
  local environment=$pythons/$1 tests
  shift
  [[ -x $environment/bin/pytest ]] ||
    micromamba create --quiet --yes --prefix "$environment" --override-channels --channel conda-forge pytest "$@"
  export TILEVM_BUILD=$build TILEVM_PYTHON=$environment/bin/python3 PYTHONDONTWRITEBYTECODE=1
  "$TILEVM_PYTHON" -c 'import sys, numpy; print("== Python", sys.version.split()[0], "NumPy", numpy.__version__)'
  # One run each, because every folder has a conftest.py of its own.
  for tests in python grid/test_python.py wse_sdk docs/test_library.py::test_python_examples \
    dpu_sdk/test_upmem_home.py::test_the_python_package; do
    PATH=$environment/bin:$PATH "$build/bin/cs_python" -m pytest -q -p no:cacheprovider "$root/tests/$tests"
  done
}

test_with oldest python=3.9 numpy=1.19
test_with newest python numpy
