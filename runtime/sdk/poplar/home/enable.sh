# shellcheck shell=bash
# Source this to use tilevm in place of the Poplar SDK.
if [ -z "${BASH_VERSION:-}${ZSH_VERSION:-}" ]; then
  echo "enable.sh: error: source this from bash or zsh; other shells do not tell a script where it is" >&2
  return 2
fi
POPLAR_SDK_ENABLED=$(dirname "$(readlink -f "${BASH_SOURCE[0]:-$0}")")
export POPLAR_SDK_ENABLED
export PATH="$POPLAR_SDK_ENABLED/bin:$PATH"
export CPATH="$POPLAR_SDK_ENABLED/include${CPATH:+:$CPATH}"
export LIBRARY_PATH="$POPLAR_SDK_ENABLED/lib${LIBRARY_PATH:+:$LIBRARY_PATH}"
export LD_LIBRARY_PATH="$POPLAR_SDK_ENABLED/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
export CMAKE_PREFIX_PATH="$POPLAR_SDK_ENABLED${CMAKE_PREFIX_PATH:+:$CMAKE_PREFIX_PATH}"
