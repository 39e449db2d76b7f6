// The sum of an array of floats that is spread over several tiles, left on every tile.
//
// Each worker sums a sixth of its tile's floats, and one worker adds up those six. Then pairs of tiles swap and
// add their totals, with partners twice as far apart in every round. run.toml does the swapping.

#include "poplar/TileConstants.hpp"

#define ZERO_ACCUMULATORS (CSR_W_FP_CLR__ZAACC__MASK << CSR_W_FP_CLR__ZAACC__SHIFT)

// The vertex state, in words: a span of floats, whose length is a multiple of 4.
#define STATE_VALUES 0
#define STATE_COUNT 1

.bss
.align 8
// On a changed machine with fewer workers, the last of these stay 0.
worker_sums: .zero 4 * 6
.size worker_sums, . - worker_sums
total: .zero 4
.size total, 4
partner_total: .zero 4
.size partner_total, 4

.text
.supervisor
.globl sum_tile
sum_tile:
  setzi $m1, sum_share
  setzi $m2, add_worker_sums
  runall $m1, $m0, 0
  sync TEXCH_SYNCZONE_LOCAL
  run $m2, $mzero, 0
  sync TEXCH_SYNCZONE_LOCAL
  br $lr

#define id m0
#define values m1
#define quads m2
#define scratch m3

// Worker w takes the groups of four floats numbered w, w + 6, w + 12 and so on.
.worker
.align 8
.type sum_share, @function
sum_share:
  get $id, $WSR
  and $id, $id, CSR_W_WSR__CTXTID_M1__MASK
  ld32 $values, $mvertex_base, STATE_VALUES
  ld32 $quads, $mvertex_base, STATE_COUNT
  shr $quads, $quads, 2
  add $quads, $quads, CTXT_WORKERS - 1
  sub $quads, $quads, $id
  // There is no integer division. This over 2^18 is just above 1 / CTXT_WORKERS.
  setzi $scratch, ((1 << 18) + CTXT_WORKERS - 1) / CTXT_WORKERS
  mul $quads, $quads, $scratch
  shr $quads, $quads, 18
  { shl $scratch, $id, 4
    setzi $a0, ZERO_ACCUMULATORS }
  { add $values, $values, $scratch
    uput $FP_CLR, $a0 }
  { setzi $scratch, worker_sums
    zero $a0:1 }
  { rpt $quads, 0
    zero $a2:3 }
  // Both halves of a bundle see the registers as they were before it, so this adds the previous load.
  { ld128step $a0:3, $mzero, $values+=, CTXT_WORKERS
    f32v4acc $a0:3 }
  f32v4acc $a0:3

  // The accumulators leave two at a time.
  f32v2gina $a0:1, $azeros, 0
  f32v2gina $a2:3, $azeros, 0
  f32v2add $a0:1, $a0:1, $a2:3
  f32add $a0, $a0, $a1
  st32 $a0, $scratch, $mzero, $id
  exitz $mzero

.type add_worker_sums, @function
add_worker_sums:
  setzi $scratch, worker_sums
  ld64 $a0:1, $scratch, $mzero, 0
  ld64 $a2:3, $scratch, $mzero, 1
  { ld64 $a2:3, $scratch, $mzero, 2
    f32v2add $a0:1, $a0:1, $a2:3 }
  { setzi $scratch, total
    f32v2add $a0:1, $a0:1, $a2:3 }
  f32add $a0, $a0, $a1
  st32 $a0, $scratch, 0
  exitz $mzero

.globl add_partner
add_partner:
  setzi $scratch, total
  ld64 $a0:1, $scratch, $mzero, 0      // and partner_total, which follows it
  f32add $a0, $a0, $a1
  st32 $a0, $scratch, 0
  exitz $mzero
