// Each tile notes its number and its clock, and then loops for longer the higher its number is. The tile whose
// number is in `failing` faults.
.supervisor
.globl _start
_start:
  get $m0, $TILE_ID
  get $m1, $SCOUNT_L
  setzi $m2, out
  st32 $m0, $m2, 0
  st32 $m1, $m2, 1
  setzi $m3, failing
  ld32 $m3, $m3, 0
  cmpeq $m3, $m3, $m0
  brz $m3, 1f
  ld32 $m3, $m3, 0
1:
  add $m0, $m0, -1
  brpos $m0, 1b
  br $lr

.data
.align 8
.globl out, failing
out: .zero 8
.size out, 8
failing: .long -1
.size failing, 4
