// A host for uneven.c. It checks its results, and its argument says what else it does.
#include <dpu.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { DPUS = 13, TASKLETS = 3, HEAP_WORDS = 40000 };
static uint64_t heaps[DPUS][HEAP_WORDS];

#define REQUIRE(condition) \
  if (!(condition)) exit((printf("line %d is false\n", __LINE__), 9))

static void set_all(struct dpu_set_t set, const char* name, uint32_t value) {
  DPU_ASSERT(dpu_broadcast_to(set, name, 0, &value, sizeof value, DPU_XFER_DEFAULT));
}

static void move_heaps(struct dpu_set_t set, dpu_xfer_t direction) {
  struct dpu_set_t dpu;
  uint32_t index;
  DPU_FOREACH(set, dpu, index) DPU_ASSERT(dpu_prepare_xfer(dpu, heaps[index]));
  DPU_ASSERT(dpu_push_xfer(set, direction, DPU_MRAM_HEAP_POINTER_NAME, 0, sizeof heaps[0], DPU_XFER_DEFAULT));
}

static void compute(struct dpu_set_t set) {
  struct dpu_set_t dpu;
  uint32_t index;
  DPU_FOREACH(set, dpu, index) {
    DPU_ASSERT(dpu_copy_to(dpu, "number", 0, &index, sizeof index));
    for (uint32_t word = 0; word < HEAP_WORDS; ++word) heaps[index][word] = 100 * index + word;
  }
  move_heaps(set, DPU_XFER_TO_DPU);
  DPU_ASSERT(dpu_launch(set, DPU_SYNCHRONOUS));
  memset(heaps, 0, sizeof heaps);
  move_heaps(set, DPU_XFER_FROM_DPU);
  DPU_FOREACH(set, dpu, index) {
    uint64_t sums[TASKLETS];
    DPU_ASSERT(dpu_copy_from(dpu, "sums", 0, sums, sizeof sums));
    for (uint64_t tasklet = 0, words = index; tasklet < TASKLETS; ++tasklet, ++words)
      REQUIRE(sums[tasklet] == 100 * index * words + words * (words - 1) / 2 + 5 * 7);
    REQUIRE(heaps[index][HEAP_WORDS - 1] == 100 * index + HEAP_WORDS - 1);
    DPU_ASSERT(dpu_log_read(dpu, stdout));
  }
}

// Reading one DPU fetches the next ones' bytes too, and those must not hide a later write.
static void read_after_writing(struct dpu_set_t set) {
  struct dpu_set_t dpu;
  uint32_t index, value;
  DPU_FOREACH(set, dpu, index) {
    DPU_ASSERT(dpu_copy_from(dpu, "total", 0, &value, sizeof value));
    REQUIRE(index == 0 || value == index - 1);
    set_all(set, "total", index);
  }
}

static void fault(struct dpu_set_t set) {
  set_all(set, "failing_number", 9);
  REQUIRE(dpu_launch(set, DPU_SYNCHRONOUS) == DPU_ERR_DPU_FAULT);
  struct dpu_set_t dpu;
  uint32_t index;
  DPU_FOREACH(set, dpu, index) {
    bool is_done, has_faulted;
    DPU_ASSERT(dpu_status(dpu, &is_done, &has_faulted));
    REQUIRE(has_faulted == (index == 9));
  }
}

static void launch_in_child(struct dpu_set_t set) {
  fflush(stdout);
  if (fork() == 0) _exit(dpu_launch(set, DPU_SYNCHRONOUS) == DPU_OK);
  int status = 0;
  REQUIRE(wait(&status) > 0 && status == 0);
}

int main(int argc, char** argv) {
  const char* const work = argc > 1 ? argv[1] : "";
  struct dpu_set_t set;
  if (strcmp(work, "large") == 0) {
    DPU_ASSERT(dpu_alloc(128, NULL, &set));
    DPU_ASSERT(dpu_load(set, "racy", NULL));
    DPU_ASSERT(dpu_launch(set, DPU_SYNCHRONOUS));
    return 0;
  }
  DPU_ASSERT(dpu_alloc(DPUS, "nrDpusPerRank=4", &set));
  DPU_ASSERT(dpu_load(set, "uneven", NULL));
  if (strcmp(work, "fork") == 0) launch_in_child(set);
  compute(set);
  read_after_writing(set);
  if (strcmp(work, "fault") == 0) fault(set);
  if (strcmp(work, "endless") == 0 || strcmp(work, "leave") == 0) {
    set_all(set, "is_endless", 1);
    DPU_ASSERT(dpu_launch(set, DPU_ASYNCHRONOUS));
    printf("launched by %d\n", getpid());
    fflush(stdout);
    if (strcmp(work, "leave") == 0) return usleep(100000);
  }
  DPU_ASSERT(dpu_sync(set));
  DPU_ASSERT(dpu_free(set));
  return 0;
}
