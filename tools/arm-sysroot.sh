#!/usr/bin/env bash
# Unpacks Debian's arm64 libraries into a folder, for the `arm` preset to build against and QEMU to run in. It needs
# no root and changes nothing outside the folder. Installing them beside the host's (multiarch) would remove clang.
set -euo pipefail

sysroot=$(realpath -m "${1:?usage: tools/arm-sysroot.sh FOLDER}")
packages=(
  libstdc++-12-dev llvm-19-dev libclang-19-dev libclang-cpp19-dev
  libboost-dev libcli11-dev libfmt-dev libtomlplusplus-dev nlohmann-json3-dev libelf-dev libdw-dev
  libedit-dev libvixl-dev zlib1g-dev libzstd-dev doctest-dev librapidcheck-dev libmpfr-dev
)

stamp=$sysroot/packages.txt
[[ -f $stamp && $(<"$stamp") == "${packages[*]}" ]] && exit

# apt gets a state of its own, in which nothing is installed and the architecture is arm64.
state=$sysroot/apt
mkdir -p "$state/lists/partial" "$state/archives/partial"
: >"$state/status"
apt=(
  apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o APT::Sandbox::User="$(id -un)"
  -o Dir::State="$state" -o Dir::State::status="$state/status" -o Dir::Cache="$state" -o Debug::NoLocking=true
)
"${apt[@]}" update
"${apt[@]}" install --download-only --no-install-recommends -y "${packages[@]}"
for archive in "$state"/archives/*.deb; do dpkg-deb --extract "$archive" "$sysroot"; done
rm -r "$state"

# An absolute link would lead to the host's own files.
find "$sysroot" -type l -lname '/*' -print0 | while IFS= read -r -d '' link; do
  ln -sfnr "$sysroot$(readlink "$link")" "$link"
done
echo "${packages[*]}" >"$stamp"
