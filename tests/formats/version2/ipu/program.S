// out[i] = 2.5 * in[i]. Has a bundle, an address in data, and operands that are expressions over addresses.
  .data
  .balign 4
factor: .float 2.5
factor_pointer: .int factor

  .bss
  .balign 4
  .globl in, out
in: .zero 16
out: .zero 16

  .text
  .globl _start
_start:
  setzi $m0, factor_pointer / 4
  ld32 $m0, $mzero, $m0
  ld32 $a2, $m0, 0
  setzi $m2, in
  setzi $m3, out
  setzi $m1, 3
next:
  ld32 $a0, $m2, $m1
  .balign 8
  { mov $m4, $m1; f32mul $a0, $a2, $a0 }
  st32 $a0, $m3, $m4
  brnzdec $m1, next
  exitz $mzero
