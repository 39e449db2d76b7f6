#!/usr/bin/env bash
# `tools/dev test-all`: the checks that are too slow for every commit. Every part runs, even if an earlier one fails.
set -uo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
dev=$root/tools/dev
tests=$root/build/tests
all_parts=(sanitize threads separate libcxx pythons random arm)

part_sanitize() { TILEVM_PRESET=sanitize "$dev" test; }
# Most random programs run on one host thread, where ThreadSanitizer finds nothing, so a fifth of them do.
part_threads() { TILEVM_FEWER_CASES=5 TILEVM_PRESET=threads "$dev" test; }
part_separate() { TILEVM_PRESET=separate "$dev" build; }
part_libcxx() { "$root/tools/check-libcxx.sh"; }
part_pythons() { "$dev" build && "$root/tools/test-pythons.sh"; }
part_arm() { "$root/tools/test-arm.sh"; }

# One command a line. They run side by side.
random_runs() {
  cat <<END
TILEVM_RANDOM_PROGRAMS=50000 "$tests/test_dpu" -tc='random DPU programs agree*'
TILEVM_RANDOM_SOURCES=40 "$tests/test_dpu" -tc='random C*'
TILEVM_RANDOM_PROGRAMS=10000 "$tests/test_ipu" -tc='random programs end on*'
TILEVM_RANDOM_PROGRAMS=5000 "$tests/test_wse" -tc='random scalar*'
TILEVM_SEEDS=600 "$tests/test_wse" -tc='random sessions*,random traffic*'
TILEVM_SEEDS=100 "$tests/test_wse" -tc='random lattices*'
TILEVM_RANDOM_PROGRAMS=3000 "$tests/test_dpu" -tc='*on random machines*'
TILEVM_RANDOM_PROGRAMS=1000 "$tests/test_ipu" -tc='*on random machines*'
TILEVM_SEEDS=400 "$tests/test_wse" -tc='*on random machines*'
TILEVM_RANDOM_PROGRAMS=10000 "$tests/test_jit"
TILEVM_RANDOM_PROGRAMS=500 "$tests/test_dpu" -sf='*random_checks*'
TILEVM_RANDOM_PROGRAMS=500 "$tests/test_ipu" -sf='*random_checks*'
TILEVM_SEEDS=300 "$tests/test_wse" -sf='*random_checks*'
"$root/build/bin/cs_python" "$root/tests/codegen/csmith.py" "$root/build/bin" --count 200 --verify
"$root/build/bin/cs_python" "$root/tests/codegen/csmith.py" "$root/build/bin" --count 200 --verify --target ipu --levels O0,O3
cd "$root/tests/csl" && PATH="$root/build/bin:\$PATH" cs_python -B -m smith 1000 1000 "$root/build/smith-failures"
END
}

part_random() {
  "$dev" test -R '^$' --no-tests=ignore && random_runs | xargs -d '\n' -n 1 -P "$(nproc)" bash -c
}

(($#)) || set -- "${all_parts[@]}"
for part; do
  [[ " ${all_parts[*]} " == *" $part "* ]] || { echo "unknown part '$part': the parts are ${all_parts[*]}" >&2 && exit 2; }
done
failed=()
for part; do
  echo "== $part" >&2
  "part_$part" || failed+=("$part")
done
((${#failed[@]} == 0)) || { echo "failed: ${failed[*]}" >&2 && exit 1; }
echo "passed: $*" >&2
