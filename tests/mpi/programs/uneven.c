// Takes longer the larger its `number` is, and so differs from DPU to DPU. The tasklets race on `total`.
#include <assert.h>
#include <defs.h>
#include <mram.h>
#include <stdint.h>
#include <stdio.h>

__host uint32_t number, failing_number = UINT32_MAX, is_endless, total;
__host uint64_t sums[NR_TASKLETS];
// This makes the program too long for one message of MPI's.
__mram uint64_t table[600000] = {[0] = 5, [599999] = 7};

static __noinline uint64_t sum_of_heap(uint32_t words) {
  uint64_t sum = 0;
  for (uint32_t index = 0; index < words; ++index)
    sum += ((__mram_ptr uint64_t*)DPU_MRAM_HEAP_POINTER)[index];
  return sum;
}

int main(void) {
  while (*(volatile uint32_t*)&is_endless) continue;
  assert(number != failing_number);
  sums[me()] = sum_of_heap(number + me()) + table[0] * table[599999];
  if (number >= 3) *(volatile uint32_t*)&total += 1;
  if (me() == 0) printf("number %u\n", number);
  return 0;
}
