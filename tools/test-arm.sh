#!/usr/bin/env bash
# `tools/dev test-all arm`: cross-builds for AArch64 on an x86-64 host, and tests that build under qemu-user.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build=$root/build-arm
home=$build/qemu
tests=$home/tests

# The commands start each other, and the kernel cannot start an AArch64 program by itself. So they get a second home,
# where each is a script that starts QEMU. The Cortex-A72 has nothing beyond ARMv8.0.
make_home() {
  local program name
  rm -rf "$home"
  mkdir -p "$home"/{bin,tests,arm64}
  ln -s ../share "$home/share"
  for program in bin/{tilevm,tilevm-asm,cslc,dpu-upmem-dpurte-clang} tests/test_{jit,ipu,dpu,wse}; do
    name=$home/arm64/${program#*/}
    ln -L "$build/$program" "$name"
    printf '#!/bin/bash\nexec qemu-aarch64 -L %q -cpu cortex-a72 %q "$@"\n' "$build/sysroot" "$name" >"$home/$program"
    chmod +x "$home/$program"
  done
}

# One command a line. They run side by side. AArch64 hosts have pages of 4, 16 or 64 KiB.
runs() {
  cat <<END
/usr/bin/python3 -B -m pytest -q -p no:cacheprovider "$root/tests/arm"
"$tests/test_ipu" -sf='*conformance*,*exhaustive*,*matrix*,*stochastic*,*ordering*'
"$tests/test_dpu" -sf='*conformance*,*sharing*'
"$tests/test_wse" -sf='*conformance*,*exceptions*'
"$tests/test_ipu" -tc='*floating-point mode*'
TILEVM_RANDOM_PROGRAMS=1000 "$tests/test_jit"
TILEVM_RANDOM_PROGRAMS=300 QEMU_PAGESIZE=16384 "$tests/test_ipu" -tc='random programs end on*'
TILEVM_RANDOM_PROGRAMS=3000 QEMU_PAGESIZE=65536 "$tests/test_dpu" -tc='random DPU programs agree*'
TILEVM_RANDOM_PROGRAMS=100 TILEVM_SEEDS=20 QEMU_PAGESIZE=65536 "$tests/test_wse" -sf='*random*'
TILEVM_FEWER_CASES=6 "$tests/test_ipu" -sf='*inspection*,*random_checks*'
TILEVM_FEWER_CASES=6 "$tests/test_dpu" -sf='*inspection*,*random_checks*'
TILEVM_FEWER_CASES=10 "$tests/test_wse" -sf='*inspection*'
END
}

"$root/tools/dev" build tilevm_installable
"$root/tools/arm-sysroot.sh" "$build/sysroot"
TILEVM_PRESET=arm "$root/tools/dev" build tilevm_installable test_jit test_ipu test_dpu test_wse
make_home
runs | TILEVM_BUILD=$root/build TILEVM_ARM_BUILD=$home xargs -d '\n' -n 1 -P "$(nproc)" bash -c
