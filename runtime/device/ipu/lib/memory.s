// The C library's routines on blocks of memory. They move words where both addresses allow it.

routine memcpy
  mov $m3, $m0
  or $m4, $m0, $m1
  and $m4, $m4, 3
  brnz $m4, 3f
  shr $m5, $m2, 2
  and $m2, $m2, 3
  bri 2f
1:
  ld32step $m4, $mzero, $m1+=, 1
  st32step $m4, $mzero, $m3+=, 1
2:
  brnzdec $m5, 1b
3:
  brnzdec $m2, 4f
  br $lr
4:
  ldz8step $m4, $mzero, $m1+=, 1
  store_byte $m4, $m3, $m5, $m6, $m4
  add $m3, $m3, 1
  bri 3b

// Poplar's copy, which Graphcore's library calls: from $m0 to $m1, with the number of bytes in $m8.
routine _Longmemcpy_entry
  mov $m2, $m0
  mov $m0, $m1
  mov $m1, $m2
  mov $m2, $m8
  bri memcpy

// memcpy goes upwards, which is wrong only if the destination begins within the source.
routine memmove
  sub $m3, $m0, $m1
  cmpult $m3, $m3, $m2
  brz $m3, memcpy
  add $m2, $m2, -1
1:
  ldz8 $m4, $m1, $m2
  add $m3, $m0, $m2
  store_byte $m4, $m3, $m5, $m6, $m4
  brnzdec $m2, 1b
  br $lr

routine memset
  mov $m3, $m0
  shuf8x8lo $m1, $m1, $m1
  sort4x16lo $m1, $m1, $m1
1:
  and $m4, $m3, 3
  brnz $m4, 4f
  shr $m5, $m2, 2
  and $m2, $m2, 3
  bri 3f
2:
  st32step $m1, $mzero, $m3+=, 1
3:
  brnzdec $m5, 2b
4:
  brnzdec $m2, 5f
  br $lr
5:
  store_byte $m1, $m3, $m4, $m5, $m6
  add $m3, $m3, 1
  bri 1b

routine memcmp, bcmp
  mov $m3, $m0
  zero $m0
  bri 2f
1:
  ldz8step $m4, $mzero, $m3+=, 1
  ldz8step $m5, $mzero, $m1+=, 1
  sub $m0, $m4, $m5
  brnz $m0, 3f
2:
  brnzdec $m2, 1b
3:
  br $lr
