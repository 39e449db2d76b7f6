#!/bin/sh
# The SDK's clang, clang++, llvm-ar or llvm-ranlib. Work for the DPU goes to tilevm's compiler, and work for
# the host to the first of the system's programs that can do it.
name='@tool@'
candidates='@candidates@'

case "$name $* " in
  clang*" --target=dpu-upmem-dpurte "* | clang*" -target dpu-upmem-dpurte "*)
    exec "$(dirname "$(readlink -f "$0")")/dpu-upmem-dpurte-clang" "$@"
    ;;
esac

# An SDK's folder leaves PATH, or this script would find itself, directly or through a wrapper such as ccache.
rest=$PATH:
others=
while [ -n "$rest" ]; do
  folder=${rest%%:*}
  rest=${rest#*:}
  folder=${folder:-.}
  # A folder may also hold a user's link to this script.
  # shellcheck disable=SC3013
  [ -e "$folder/../upmem_env.sh" ] || [ "$folder/$name" -ef "$0" ] || others=${others:+$others:}$folder
done
PATH=$others

for candidate in $candidates; do
  if [ -n "$PATH" ] && command -v "$candidate" >/dev/null; then exec "$candidate" "$@"; fi
done
echo "$name: error: building for the host needs one of these on PATH: $candidates" >&2
exit 127
