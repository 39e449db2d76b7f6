#!/bin/sh
# In place of Cerebras' debugger: runs a host program with tilevm's own on its launches.
usage() {
  cat <<'END'
usage: csdb HOST.py [ARGUMENT...]
This runs the host program, and stops in tilevm's debugger when the wafer starts. It is the same as
`TILEVM_OPTIONS=--debug cs_python HOST.py`. Core dumps and csdb's own commands are not implemented: to look
at a wafer after a fault, run the host with TILEVM_OPTIONS=--debug-on-fault.
END
}

case ${1:-} in
  -h | --help) usage ;;
  *.py) TILEVM_OPTIONS="${TILEVM_OPTIONS:-} --debug" exec "$(dirname "$(readlink -f "$0")")/cs_python" "$@" ;;
  *) usage >&2 && exit 2 ;;
esac
