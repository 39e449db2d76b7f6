// The shipped DPU kernels, which check their own results.

#include "tilevm/tests/support/support.hpp"

namespace tilevm::test {

TEST_CASE("the strided kernel") {
  check_kernel("dpu/strided", {});
  check_kernel("dpu/strided", {"NR_TASKLETS=3", "near=1", "far=1000"});
}

TEST_CASE("the transposition kernel") {
  check_kernel("dpu/transpose", {});
  check_kernel("dpu/transpose", {"NR_TASKLETS=24", "COLUMNS=7", "BAND_ROWS=3", "BANDS=5"});
}

TEST_CASE("the kernel dpu/gemv") { check_kernel("dpu/gemv", {"NR_TASKLETS=5", "ROWS=18", "COLUMNS=22"}); }

}  // namespace tilevm::test
