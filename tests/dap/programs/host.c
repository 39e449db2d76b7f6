// Launches add.c three times on two DPUs, and prints the second one's results.
#include <dpu.h>
#include <stdio.h>

int main(void) {
  struct dpu_set_t set, dpu;
  DPU_ASSERT(dpu_alloc(2, NULL, &set));
  DPU_ASSERT(dpu_load(set, "add", NULL));
  for (int input = 10; input <= 30; input += 10) {
    int output = 0;
    DPU_ASSERT(dpu_broadcast_to(set, "input", 0, &input, sizeof input, DPU_XFER_DEFAULT));
    DPU_ASSERT(dpu_launch(set, DPU_SYNCHRONOUS));
    DPU_FOREACH(set, dpu) { DPU_ASSERT(dpu_copy_from(dpu, "output", 0, &output, sizeof output)); }
    printf("output %d\n", output);
  }
  return dpu_free(set);
}
