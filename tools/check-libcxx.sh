#!/usr/bin/env bash
# Checks the syntax of every translation unit in build/ against libc++ in place of libstdc++.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
TILEVM_PACKAGES=debian "$root/tools/dev" build tilevm_generated_headers
cd "$root/build"
mkdir -p libcxx
# The build has found libc++'s headers, for popc.
headers=$(sed -n 's/^TILEVM_LIBCXX:PATH=//p' CMakeCache.txt)

# Ninja's commands, without ccache and without their outputs.
flags="-fsyntax-only -nostdinc++ -isystem $headers"
# Debian 12's Boost uses std::unary_function, which libc++ has removed.
flags+=" -DBOOST_NO_CXX98_FUNCTION_BASE -D_LIBCPP_ENABLE_CXX17_REMOVED_UNARY_BINARY_FUNCTION"
ninja -t commands all | sed -n "/ -std=c++20 /s|.* ccache \(.*\) -MD .* -c |\1 $flags |p" >libcxx/commands
echo "checking $(grep -c . libcxx/commands) translation units" >&2
[[ -s libcxx/commands ]]
xargs -a libcxx/commands -d '\n' -n 1 -P "$(nproc)" sh -c
