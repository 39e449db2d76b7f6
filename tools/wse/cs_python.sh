#!/bin/sh
# Runs the user's Python, with the cerebras.sdk modules and tilevm's commands on its paths.
prefix=$(dirname "$(dirname "$(readlink -f "$0")")")
export PATH="$prefix/bin:$PATH"
export PYTHONPATH="$prefix/share/tilevm/wse-python:$prefix/lib${PYTHONPATH:+:$PYTHONPATH}"
python=${TILEVM_PYTHON:-python3}
if ! command -v "$python" >/dev/null; then
  echo "cs_python: error: cannot find '$python'; put Python on PATH, or name it in TILEVM_PYTHON" >&2
  exit 2
fi
printed=$("$python" "$prefix/share/tilevm/wse-python/tilevm_choose_python.py" "$python" "${1:-}") || exit
# A site's start-up code may print before the answer.
exec "$(printf '%s\n' "$printed" | sed -n '$p')" "$@"
