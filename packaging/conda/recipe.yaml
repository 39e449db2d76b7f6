# For rattler-build. The package uses the environment's shared LLVM, and so is not a self-contained build.
package:
  name: tilevm
  version: 0.1.0

source:
  path: ../..

build:
  skip: not linux
  script:
    - >-
      cmake -G Ninja -B build-conda -DCMAKE_BUILD_TYPE=Release -DBUILD_TESTING=OFF
      -DCMAKE_C_COMPILER=clang -DCMAKE_CXX_COMPILER=clang++ -DCMAKE_CXX_FLAGS_RELEASE="-O2 -DNDEBUG"
      -DCMAKE_PREFIX_PATH="$PREFIX" -DCMAKE_INSTALL_PREFIX="$PREFIX"
      -DCMAKE_BUILD_RPATH="$PREFIX/lib" -DCMAKE_INSTALL_RPATH="$PREFIX/lib" -DPython_EXECUTABLE="$PYTHON"
    - cmake --build build-conda --parallel "$CPU_COUNT"
    - cmake --install build-conda --strip
    - cp packaging/tilevm.pth "$SP_DIR"

requirements:
  build:
    - clangxx 19.*
    - cmake
    - libgcc-devel_${{ target_platform }} 14.*
    - libstdcxx-devel_${{ target_platform }} 14.*
    - ninja
    - pkg-config
    - sysroot_${{ target_platform }} 2.28.*
  host:
    - clangdev 19.*
    - cli11
    - elfutils
    - fmt
    - libboost-headers
    - libclang-cpp 19.*
    - libcxx-devel 18.*
    - libedit
    - liblzma-devel
    - llvmdev 19.*
    - nlohmann_json
    - python
    - tomlplusplus
    - zlib
    - zstd
    - if: x86_64
      then: xbyak
  run:
    - libgcc >=14
    - libstdcxx >=14
    - numpy >=1.19
    - python

tests:
  - script:
      - for target in ipu dpu wse; do tilevm run grid/saxpy --target "$target"; done
  - python:
      imports: [cerebras.sdk.runtime.sdkruntimepybind, dpu, tilevm]
      pip_check: false

about:
  summary: Emulator for the Graphcore IPU, the UPMEM DPU and the Cerebras wafer
  license: Apache-2.0
  license_file: LICENSE
