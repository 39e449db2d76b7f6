#!/bin/sh
# pkg-config, knowing the package "dpu".
home=$(dirname "$(dirname "$(readlink -f "$0")")")
if command -v pkg-config >/dev/null; then
  PKG_CONFIG_PATH="$home/share/pkgconfig${PKG_CONFIG_PATH:+:$PKG_CONFIG_PATH}" exec pkg-config "$@"
fi

# Many machines have a compiler and no pkg-config, so the questions that Makefiles ask are answered here.
field() {
  # Once to escape the folder for a shell, as pkg-config does, and once more for sed's replacement.
  escaped=$(printf '%s\n' "$home" | sed -e 's/[][ \\"'\''`$&|;<>(){}*?#!]/\\&/g' -e 's/[\\&|]/\\&/g')
  sed -n -e "s|\${includedir}|$escaped/include/dpu|g" -e "s|\${libdir}|$escaped/lib|g" -e "s/^$1: //p" \
    "$home/share/pkgconfig/dpu.pc"
}

answer=
for argument; do
  case $argument in
    dpu | --exists) ;;
    --cflags) answer="$answer $(field Cflags)" ;;
    --libs) answer="$answer $(field Libs)" ;;
    --modversion) answer="$answer $(field Version)" ;;
    *)
      echo "dpu-pkg-config: error: '$argument' needs pkg-config, which is not on PATH" >&2
      exit 1
      ;;
  esac
done
[ -z "$answer" ] || printf '%s\n' "${answer# }"
