#include <mram.h>
#include <stdint.h>

#ifndef WORDS
#define WORDS 100
#endif

__mram_noinit char large[4096];
__host uint32_t small[WORDS];
volatile uint32_t factor = 1001;

int main(void) {
  small[WORDS - 1] = factor * factor;
  return 0;
}
