#!/usr/bin/env bash
# usage: with-packages.sh BUILD COMMAND...
# Runs a command with the npm packages of package-lock.json, which it first installs into the build folder if
# they are not there yet. Without npm it exits with 77, which ctest reports as skipped.
set -euo pipefail

here=$(dirname "${BASH_SOURCE[0]}")
folder=$1/node
shift

if ! command -v npm >/dev/null; then
  echo "skipped: npm is not installed" >&2
  exit 77
fi
if ! cmp -s "$here/package-lock.json" "$folder/installed.json"; then
  mkdir -p "$folder"
  cp "$here/package.json" "$here/package-lock.json" "$folder"
  (cd "$folder" && npm ci --ignore-scripts --no-audit --no-fund >&2)
  cp "$here/package-lock.json" "$folder/installed.json"
fi
NODE_PATH=$folder/node_modules PATH=$folder/node_modules/.bin:$PATH exec "$@"
