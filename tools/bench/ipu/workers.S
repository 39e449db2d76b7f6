// Kinds of worker code. Each worker has 4 KiB of its own in two banks.

#define first m0
#define second m1
#define passes m2

// Begins a benchmark of `count` passes, with $first and $second at the worker's two arrays.
.macro entry name, count
.align 8
.globl \name
\name:
  get $first, $WSR
  and $first, $first, 7
  shl $first, $first, 12
  setzi $second, 0x80000
  add $first, $first, $second
  add $second, $first, 0x8000
  zero $a0:1
  zero $a2:3
  zero $a4:5
  setzi $passes, \count - 1
.endm

.worker

// Insertion sort of 512 pseudo-random keys.
entry sort, 2
  setzi $m3, 1
1:
  zero $m4
2:
  mul $m3, $m3, 30005
  add $m3, $m3, 1
  mov $m5, $m4
3:
  brz $m5, 4f
  add $m6, $m5, -1
  ld32 $m7, $first, $mzero, $m6
  cmpult $m8, $m3, $m7
  brz $m8, 4f
  st32 $m7, $first, $m5
  mov $m5, $m6
  bri 3b
4:
  st32 $m3, $first, $m5
  add $m4, $m4, 1
  cmpult $m8, $m4, 512
  brnz $m8, 2b
  brnzdec $passes, 1b
  exitz $mzero

// The 22nd Fibonacci number, by recursion.
entry calls, 1
  setzi $m3, 22
  zero $m4
  call $lr, fibonacci
  exitz $mzero
fibonacci:
  cmpult $m5, $m3, 2
  brz $m5, 1f
  add $m4, $m4, $m3
  br $lr
1:
  add $sp, $sp, -8
  st32 $lr, $sp, $mzero, 0
  st32 $m3, $sp, $mzero, 1
  add $m3, $m3, -1
  call $lr, fibonacci
  ld32 $m3, $sp, $mzero, 1
  add $m3, $m3, -2
  call $lr, fibonacci
  ld32 $lr, $sp, $mzero, 0
  add $sp, $sp, 8
  br $lr

// Begins a pass, which repeats the next `bundles` bundles 500 times.
.macro each_pass bundles
  .align 8
1:
  mov $m4, $first
  mov $m5, $second
  tapack $m6:7, $first, $mzero, $second
  rpt 500, \bundles - 1
.endm

entry copy_words, 500
  each_pass 2
  { ld32step $a0, $mzero, $m4+=, 1; fnop }
  { st32step $a0, $mzero, $m5+=, 1; fnop }
  brnzdec $passes, 1b
  exitz $mzero

entry add_singles, 500
  each_pass 2
  { ld64step $a0:1, $mzero, $m4+=, 1; f32v2add $a2:3, $a0:1, $a4:5 }
  { st64step $a2:3, $mzero, $m5+=, 1; fnop }
  brnzdec $passes, 1b
  exitz $mzero

entry paced_singles, 500
  each_pass 1
  { ldst64pace $a0:1, $a2:3, $m6:7+=, $mzero, 0; f32v2add $a2:3, $a0:1, $a4:5 }
  brnzdec $passes, 1b
  exitz $mzero
