// GEMV: product = matrix x vector, in 32-bit integers. Each tasklet takes every NR_TASKLETS-th row.
//
// A DPU multiplies only bytes in hardware. Each `*` below is a call of __mulsi3, which takes a step for each
// bit of the smaller factor. docs/tutorial-machines.md asks what a real multiplier would gain.
#include <defs.h>
#include <mram.h>
#include <stdint.h>

__mram_noinit uint32_t matrix[ROWS][COLUMNS];
__host uint32_t vector[COLUMNS];
__host uint32_t product[ROWS];

static __dma_aligned uint32_t rows[NR_TASKLETS][COLUMNS];

int main(void) {
  uint32_t* row = rows[me()];
  for (uint32_t index = me(); index < ROWS; index += NR_TASKLETS) {
    mram_read(matrix[index], row, sizeof rows[0]);
    uint32_t sum = 0;
#pragma unroll 8
    for (uint32_t column = 0; column < COLUMNS; ++column) sum += row[column] * vector[column];
    product[index] = sum;
  }
  return 0;
}
