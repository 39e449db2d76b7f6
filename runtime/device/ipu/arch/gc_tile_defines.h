// The constants of the tile that assembly code asks for by name.
#ifndef TILEVM_IPU_TILE_DEFINES_H
#define TILEVM_IPU_TILE_DEFINES_H

#include "control_registers.h"

// In C++ the flags are constants, since programs also use their names for the operands of inline assembly.
#ifdef __cplusplus
#include <matrix_constants.h>
#else
#include "matrix_flags.h"
#endif

#define CTXT_WORKERS __IPU_WORKERS__
#define CTXT_TOTAL (CTXT_WORKERS + 1)
#define MRF_GP_REGISTERS 12
#define ARF_GP_REGISTERS 8

// The bits of each stride of a `pace` instruction, and those of an index that `uget` and `uput` take.
#define NUM_STRIDE_BITS 10
#define CSR_UPPER_MASK 0xff

// Only the local zone, a tile's own workers, is implemented.
#define TEXCH_SYNCZONE_LOCAL 2
#define TEXCH_SYNCZONE_INTERNAL 3

// Memory. Sizes are in bytes.
#if __IPU_ARCH_VERSION__ == 1
#define TMEM_REGION0_BASE_ADDR 0x40000
#define TMEM_REGION1_BASE_ADDR 0x60000
#define TMEM_BYTE_ADDRESS_WIDTH 19
#define TFPU_NUM_AMP_SETS 1
#else
#define TMEM_REGION0_BASE_ADDR 0x4c000
#define TMEM_REGION1_BASE_ADDR 0x80000
#define TMEM_BYTE_ADDRESS_WIDTH 20
#define TFPU_NUM_AMP_SETS 2
#endif
#define TMEM_BASE_ADDR TMEM_REGION0_BASE_ADDR
#define TMEM_ELEMSIZE 16384
#define TMEM_ELEM_OFFSET_SIZE 14
#define TMEM_BYTE_MAX_ADDRESS_WIDTH 21
#define TMEM_FULL_ADDRESS_MASK 0x1fffff

#define TFPU_AMP_UNITS_PER_SET 8
#define TFPU_AACC_PER_AMP_UNIT 2
#define TFPU_NUM_ACCUM (16 * TFPU_NUM_AMP_SETS)

// What comparisons give.
#define TFPU_FP16_FALSE 0
#define TFPU_FP16_TRUE 0xffff
#define TFPU_FP32_FALSE 0
#define TFPU_FP32_TRUE 0xffffffff

// The modes of `f32int`.
#define TFPU_ROUND_EVEN 0
#define TFPU_ROUND_POSINF 1
#define TFPU_ROUND_NEGINF 2
#define TFPU_ROUND_ZERO 3
#define TFPU_ROUND_AWAY 4

// What the `class` instructions give.
#define TFPU_CLASS_SNAN 1
#define TFPU_CLASS_QNAN 2
#define TFPU_CLASS_NEG_INF 3
#define TFPU_CLASS_POS_INF 4
#define TFPU_CLASS_NEG_ZERO 5
#define TFPU_CLASS_POS_ZERO 6
#define TFPU_CLASS_NEG_DENORM 7
#define TFPU_CLASS_POS_DENORM 8
#define TFPU_CLASS_NEG_NORM 9
#define TFPU_CLASS_POS_NORM 10

// The phases of `f16v4istacc` and `f16v4stacc`.
#define TISTACC_P0 0
#define TISTACC_P1 1
#define TSTACC_P0 0
#define TSTACC_P1 1

#endif
