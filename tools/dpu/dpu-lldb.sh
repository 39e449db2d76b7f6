#!/bin/sh
# In place of UPMEM's debugger: starts tilevm's own on a DPU program, or on a host program's launches.
usage() {
  cat <<'END'
usage: dpu-lldb [--] DPU_PROGRAM
       dpu-lldb [--] HOST_PROGRAM [ARGUMENT...]
This starts tilevm's debugger, which has gdb's commands and can go backwards. It is the same as
`tilevm debug DPU_PROGRAM`, or as running the host with TILEVM_OPTIONS=--debug. lldb's own options and
commands are not implemented.
END
}

case ${1:--} in
  -h | --help) usage && exit ;;
  --) shift ;;
  -*) usage >&2 && exit 2 ;;
esac
[ $# -ne 0 ] || { usage >&2 && exit 2; }
program=$1
shift
# As in lldb, a bare name may be a file in the working folder.
case $program in */*) ;; *) [ ! -f "$program" ] || program=./$program ;; esac

# The machine in the ELF header is tilevm's, or that of UPMEM's compiler.
case $(od -An -tx1 -j18 -N2 "$program" 2>/dev/null) in
  ' 54 76' | ' f5 00') exec "$(dirname "$(readlink -f "$0")")/tilevm" debug "$program" "$@" ;;
  *) TILEVM_OPTIONS="${TILEVM_OPTIONS:-} --debug" exec "$program" "$@" ;;
esac
