// Does one thing with a rank of DPUs, some times over, and prints the seconds that its own clock saw.
#include <dpu.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>

enum { BYTES = 4096 };
static char buffers[64][BYTES];

static double now(void) {
  struct timeval time;
  gettimeofday(&time, NULL);
  return time.tv_sec + time.tv_usec / 1e6;
}

static void copy(struct dpu_set_t set, dpu_xfer_t direction) {
  struct dpu_set_t dpu;
  uint32_t index;
  DPU_FOREACH(set, dpu, index) DPU_ASSERT(dpu_prepare_xfer(dpu, buffers[index]));
  DPU_ASSERT(dpu_push_xfer(set, direction, "large", 0, BYTES, DPU_XFER_DEFAULT));
}

int main(int argc, char** argv) {
  const char* work = argv[1];
  struct dpu_set_t set;
  DPU_ASSERT(dpu_alloc(strcmp(work, "many") == 0 ? 192 : 64, NULL, &set));
  DPU_ASSERT(dpu_load(set, "kernel", NULL));
  const double start = now();
  for (int round = 0; round < (argc > 2 ? atoi(argv[2]) : 1); ++round) {
    if (strstr(work, "to")) copy(set, DPU_XFER_TO_DPU);
    if (strstr(work, "from")) copy(set, DPU_XFER_FROM_DPU);
    if (strstr(work, "broadcast"))
      DPU_ASSERT(dpu_broadcast_to(set, "large", 0, buffers, BYTES, DPU_XFER_DEFAULT));
    if (strstr(work, "wram")) DPU_ASSERT(dpu_broadcast_to(set, "small", 0, buffers, 400, DPU_XFER_DEFAULT));
    if (strstr(work, "launch")) DPU_ASSERT(dpu_launch(set, DPU_SYNCHRONOUS));
  }
  printf("%f\n", now() - start);
  if (strstr(work, "second")) {
    struct dpu_set_t second;
    DPU_ASSERT(dpu_alloc(1, NULL, &second));
    DPU_ASSERT(dpu_load(second, argv[3], NULL));
    DPU_ASSERT(dpu_launch(second, DPU_SYNCHRONOUS));
  }
  uint32_t last;
  struct dpu_set_t dpu;
  DPU_FOREACH(set, dpu) {
    if (strstr(work, "show")) {
      DPU_ASSERT(dpu_copy_from(dpu, "small", atoi(argv[3]), &last, sizeof last));
      printf("%u\n", last);
    }
    break;
  }
  return 0;
}
