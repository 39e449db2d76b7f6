# What tools/dev installs into .tilevm-conda/ for a release, and wherever Debian's packages cannot be installed.
channels:
  - conda-forge
  - nodefaults
dependencies:
  # The sysroot decides which glibc a build needs.
  - sysroot_linux-64=2.28
  - libgcc-devel_linux-64=14
  - libstdcxx-devel_linux-64=14
  - binutils
  - ccache
  - clangxx=19
  - cmake
  - lld=19
  - make
  - ninja
  - patchelf
  - pkg-config
  - python
  # Libraries. pkg-config does not find libdw without liblzma-devel. popc ships the headers of libc++,
  # of which conda-forge has no version 19.
  - clangdev=19
  - cli11
  - elfutils
  - fmt=12
  - libboost-headers
  - libcxx-devel=18
  - libedit
  - liblzma-devel
  - llvmdev=19
  - nlohmann_json
  - numpy
  - tomlplusplus
  - xbyak
  - zlib
  - zstd
  # Tests.
  - compiler-rt=19
  - doctest
  - groff
  - mpfr
  - mpich
  - pip
  - pytest
  - rapidcheck
  - wheel
