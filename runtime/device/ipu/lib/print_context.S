// Gives the context's number in $m0, where the supervisor is the last, and the cycle in $m1.
#include "../arch/gc_tile_defines.h"

.section .text.__print_context, "ax"
.align 4
.globl __print_context
__print_context:
  brz $mworker_base, 1f
  get $m0, $WSR
  and $m0, $m0, CSR_W_WSR__CTXTID_M1__MASK
  get $m1, $COUNT_L
  br $lr
.supervisor
1:
  setzi $m0, CTXT_WORKERS
  get $m1, $SCOUNT_L
  br $lr
