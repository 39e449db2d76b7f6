// Each worker adds up 10, 9, ... 1, and stores the sum in its own word.
.bss
.align 4
sums: .space 24

.text
.worker
.globl count
count:
  setzi $m0, 10
  zero $m1
1:
  add $m1, $m1, $m0  // add
  sub $m0, $m0, 1
  brnz $m0, 1b
  get $m2, $WSR
  and $m2, $m2, 7
  setzi $m3, sums
  stm32 $m1, $m3, $m2         // store
  exitz $mzero                // exit
