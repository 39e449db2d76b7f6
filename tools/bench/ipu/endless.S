// Each worker steps a random number generator for ever, and counts its values in a table of its own.
.worker
.globl _start
_start:
  get $m0, $WSR
  and $m0, $m0, 7
  shl $m0, $m0, 12
  setzi $m1, 0x80000
  add $m0, $m0, $m1
1:
  mul $m1, $m1, 30005
  add $m1, $m1, 1
  shr $m2, $m1, 22
  ld32 $m3, $m0, $mzero, $m2
  add $m3, $m3, 1
  stm32 $m3, $m0, $m2
  bri 1b
