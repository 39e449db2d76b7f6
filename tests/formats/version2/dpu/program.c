// out[i] = 2.5 * in[i]. Has data in both memories, an address in data, and a call into the device library.
#include <mram.h>
#include <stdint.h>

__mram_noinit int32_t in[4];
__host int32_t out[4];
int32_t* volatile out_pointer = out;
volatile int32_t factor = 5;

int main(void) {
  __dma_aligned int32_t cache[4];
  mram_read(in, cache, sizeof cache);
  for (int i = 0; i < 4; ++i) out_pointer[i] = cache[i] * factor / 2;
  return 0;
}
