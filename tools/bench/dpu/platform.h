// Lets one kernel run on a DPU's tasklets, or once for each of them in turn as a RISC-V Linux program. A
// kernel defines `kernel`. One whose result depends on the order of the tasklets is only for the DPU.
#pragma once

#include <stdint.h>

#define MRAM_WORDS_EACH 4096

static uint32_t kernel(uint32_t tasklet);

#ifdef __DPU__

#include <defs.h>
#include <mram.h>
#include <mutex.h>

__mram uint32_t far_memory[NR_TASKLETS * MRAM_WORDS_EACH];
__host uint32_t checksums[NR_TASKLETS];
MUTEX_INIT(the_lock);

#define fetch(to, word, bytes) mram_read(&far_memory[word], to, bytes)
#define put(from, word, bytes) mram_write(from, &far_memory[word], bytes)
#define lock() mutex_lock(the_lock)
#define unlock() mutex_unlock(the_lock)

int main(void) {
  checksums[me()] = kernel(me());
  return 0;
}

#else

static uint32_t far_memory[NR_TASKLETS * MRAM_WORDS_EACH];
static uint32_t checksums[NR_TASKLETS];
static volatile uint32_t the_lock;

// Like a DMA, it hides the data from the optimiser.
static inline void copy(void* to, const void* from, uint32_t bytes) {
  __asm__ volatile("" : : "r"(to), "r"(from) : "memory");
  for (uint32_t word = 0; word < bytes / 4; ++word) ((uint32_t*)to)[word] = ((const uint32_t*)from)[word];
  __asm__ volatile("" : : "r"(to), "r"(from) : "memory");
}

#define fetch(to, word, bytes) copy(to, &far_memory[word], bytes)
#define put(from, word, bytes) copy(&far_memory[word], from, bytes)

static inline void lock(void) {
  while (the_lock) continue;
  the_lock = 1;
  __asm__ volatile("" : : : "memory");
}

static inline void unlock(void) {
  __asm__ volatile("" : : : "memory");
  the_lock = 0;
}

static void system_call(long number, long first, const void* second, long third) {
  register long a7 __asm__("a7") = number;
  register long a0 __asm__("a0") = first;
  register const void* a1 __asm__("a1") = second;
  register long a2 __asm__("a2") = third;
  __asm__ volatile("ecall" : "+r"(a0) : "r"(a7), "r"(a1), "r"(a2) : "memory");
}

void _start(void) {
  // The numbers of Linux's system calls on RISC-V.
  enum { write = 64, exit = 93 };
  for (uint32_t tasklet = 0; tasklet < NR_TASKLETS; ++tasklet) checksums[tasklet] = kernel(tasklet);
  system_call(write, 1, checksums, sizeof checksums);
  system_call(exit, 0, 0, 0);
}

#endif

// Marsaglia's xorshift generator.
static inline uint32_t next_random(uint32_t x) {
  x ^= x << 13;
  x ^= x >> 17;
  return x ^ x << 5;
}
