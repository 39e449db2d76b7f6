// The swish activation, x * sigmoid(x), on halves, four at a time.
//
// There is no supervisor code: the launch starts all six workers here, as Poplar starts a MultiVertex, and
// worker w takes the groups of four numbered w, w + 6, w + 12 and so on.

#include "poplar/TileConstants.hpp"

// The vertex state, in words: a pointer and a span, whose length is a multiple of 4.
#define STATE_IN 0
#define STATE_OUT 1
#define STATE_COUNT 2

#define id m0
#define in m1
#define out m2
#define groups m3
#define scratch m4

#define x a0:1
#define x_low a0
#define x_high a1
#define y a2:3
#define y_low a2
#define y_high a3

.worker
.align 8
.globl swish
swish:
  get $id, $WSR
  and $id, $id, CSR_W_WSR__CTXTID_M1__MASK
  ld32 $in, $mvertex_base, STATE_IN
  ld32 $out, $mvertex_base, STATE_OUT
  ld32 $groups, $mvertex_base, STATE_COUNT
  shr $groups, $groups, 2
  add $groups, $groups, CTXT_WORKERS - 1
  sub $groups, $groups, $id
  // There is no integer division. This over 2^18 is just above 1 / CTXT_WORKERS.
  setzi $scratch, ((1 << 18) + CTXT_WORKERS - 1) / CTXT_WORKERS
  mul $groups, $groups, $scratch
  shr $groups, $groups, 18
  brz $groups, .Ldone
  add $groups, $groups, -1
  shl $scratch, $id, 3

  // The loop is pipelined by hand. A bundle's halves both see the registers as they were before it, so one can
  // store $y, or replace $x, while the other still computes.
  ld64step $x, $scratch, $in+=, CTXT_WORKERS
  f16v2sigm $y_low, $x_low
  { rpt $groups, (2f - 1f) / 8 - 1
    f16v2sigm $y_high, $x_high }
1:
  { ld64step $x, $scratch, $in+=, CTXT_WORKERS
    f16v4mul $y, $x, $y }
  { st64step $y, $scratch, $out+=, CTXT_WORKERS
    f16v2sigm $y_low, $x_low }
  { nop
    f16v2sigm $y_high, $x_high }
2:
  f16v4mul $y, $x, $y
  st64step $y, $scratch, $out+=, CTXT_WORKERS
.Ldone:
  exitz $mzero
