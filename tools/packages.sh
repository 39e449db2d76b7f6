# shellcheck shell=bash disable=SC2034,SC2154
# Part of tools/dev: the packages that each command needs, and getting them from Debian or from conda-forge.

build_packages=(
  cmake ninja-build ccache pkgconf make g++ clang-19 lld-19 llvm-19-dev libclang-19-dev libclang-cpp19-dev
  libboost-dev libcli11-dev libfmt-dev libtomlplusplus-dev nlohmann-json3-dev libelf-dev libdw-dev
  libedit-dev libvixl-dev zlib1g-dev libzstd-dev python3-numpy
  doctest-dev librapidcheck-dev libmpfr-dev libcsmith-dev
)
[[ $(uname -m) != x86_64 ]] || build_packages+=(libxbyak-dev)
case $preset in
  sanitize | fuzz | threads) build_packages+=(libclang-rt-19-dev python3-dev) ;;
  arm) build_packages+=(qemu-user) ;;
esac
test_packages=(chromium csmith groff-base libclang-rt-19-dev python3-pip python3-pytest python3-wheel)
deb_packages=(dpkg-dev file)
lint_packages=(git clang-format-19 clang-tidy-19 flake8 mypy shellcheck)
# An npm from elsewhere may conflict with Debian's.
command -v npm >/dev/null || test_packages+=(npm) lint_packages+=(npm)
bench_packages=(qemu-user time)
# Any MPI will do, and only the tests and benchmarks of `tilevm mpi` need one.
command -v mpicc >/dev/null || test_packages+=(mpich libmpich-dev) bench_packages+=(mpich libmpich-dev)

environment=$root/.tilevm-conda
environment_file=$root/packaging/environment.yml

# Plain sudo would ask an outsider for a password, and then report them.
may_use_sudo() {
  command -v sudo >/dev/null && { [[ " $(id -Gn) " == *" sudo "* ]] || sudo -n true 2>/dev/null; }
}

# Installs those of Debian's packages that are missing. If it cannot, it fails and leaves the reason in
# $obstacle.
install_from_debian() {
  local package missing=() as_root=()
  if ! command -v apt-get >/dev/null; then
    obstacle="this system has no apt"
    return 1
  fi
  for package; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
      missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  if ((EUID != 0)); then
    as_root=(sudo)
    if ! may_use_sudo; then
      obstacle="you cannot use sudo, and these packages are missing: ${missing[*]}"
      return 1
    fi
  fi
  echo "installing ${missing[*]}" >&2
  obstacle="apt could not install these packages: ${missing[*]}"
  "${as_root[@]}" apt-get update -qq >&2 || return
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends --no-remove "${missing[@]}" >&2 || return
  has_installed=true
}

# popc ships libc++'s headers. Their package is only unpacked, since installing it would remove any other
# version of libc++.
unpack_libcxx() {
  local folder=$root/.tilevm-libcxx
  [[ ! -d $folder/usr && ! -d /usr/lib/llvm-19/include/c++/v1 ]] || return 0
  rm -rf "$folder"
  mkdir "$folder"
  if (cd "$folder" && apt-get download -qq libc++-19-dev >&2 && dpkg-deb --extract ./*.deb new); then
    mv "$folder/new/usr" "$folder"
    has_installed=true
  else
    echo "cannot download libc++-19-dev, whose headers popc needs; try 'apt-get update'" >&2
  fi
}

# Makes the environment, unless it was made from the same list and in the same place, and puts it on the
# paths.
install_from_conda_forge() {
  local wanted manager specs
  [[ $(uname -s) == Linux ]] || die "tilevm builds only on Linux; docs/hosts.md says how to use it elsewhere"
  wanted=$(echo "$environment" && cat "$environment_file")
  if [[ $wanted != "$(cat "$environment/made-from" 2>/dev/null)" ]]; then
    [[ -z $obstacle ]] || echo "$obstacle" >&2
    manager=$(type -P micromamba || type -P mamba || type -P conda) ||
      die "to take the packages from conda-forge, which needs no root, put micromamba, mamba or conda on PATH"
    echo "installing from conda-forge into $environment" >&2
    mapfile -t specs < <(sed -n '/^dependencies:/,$s/^  - //p' "$environment_file")
    if [[ $(uname -m) == aarch64 ]]; then
      mapfile -t specs < <(printf '%s\n' "${specs[@]/linux-64/linux-aarch64}" | grep -vx xbyak)
    fi
    rm -rf "$environment"
    "$manager" create --yes --quiet --prefix "$environment" --override-channels --channel conda-forge \
      "${specs[@]}" >&2
    echo "$wanted" >"$environment/made-from"
    has_installed=true
  fi
  export PATH=$environment/bin:$PATH CMAKE_PREFIX_PATH=$environment PKG_CONFIG_PATH=$environment/lib/pkgconfig
}

# Installs what a build needs and the given packages of Debian's. Sets $origin to "debian" or "conda-forge",
# and $has_installed.
install_packages() {
  has_installed=false obstacle=
  origin=${TILEVM_PACKAGES:-}
  # A build that has once turned to conda-forge stays with it.
  if [[ -z $origin ]] && is_configured_with_conda_forge; then origin=conda-forge; fi
  case $origin in
    debian) install_from_debian "${build_packages[@]}" "$@" || die "$obstacle" ;;
    conda-forge) install_from_conda_forge ;;
    "")
      origin=debian
      install_from_debian "${build_packages[@]}" "$@" || origin=conda-forge
      [[ $origin == debian ]] || install_from_conda_forge
      ;;
    *) die "TILEVM_PACKAGES is '$origin', but must be 'debian' or 'conda-forge'" ;;
  esac
  [[ $origin != debian ]] || unpack_libcxx
}

is_configured_with_conda_forge() {
  grep -qs '^TILEVM_PACKAGES:[A-Z]*=conda-forge$' "$build/CMakeCache.txt"
}
