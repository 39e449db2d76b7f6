// What a tile's supervisor runs for a compute set of a Poplar graph. $m0 points to three lists: of supervisor
// vertices, of vertices for all workers, and of vertices for one worker. An item is an entry and the address of
// a state, which for one worker counts from the start of memory. An entry of 0 ends a list.

.text
.supervisor
.globl __poplar_compute_set
.type __poplar_compute_set, @function
__poplar_compute_set:
  // A supervisor vertex preserves only $m9 and $sp.
  mov $m9, $m0
  ld32step $m1, $mzero, $m9+=, 1
  brz $m1, 3f
  add $sp, $sp, -8
  st32 $lr, $sp, 0
1:
  ld32step $m0, $mzero, $m9+=, 1
  setzi $lr, 2f
  br $m1
2:
  sync 2
  // A result of false clears the tile's consensus, as a worker's exit does.
  cmpeq $m0, $m0, 0
  put $CR, $m0
  ld32step $m1, $mzero, $m9+=, 1
  brnz $m1, 1b
  ld32 $lr, $sp, 0
  add $sp, $sp, 8

3:
  ld32step $m1, $mzero, $m9+=, 1
  brz $m1, 5f
4:
  ld32step $m0, $mzero, $m9+=, 1
  runall $m1, $m0, 0
  ld32step $m1, $mzero, $m9+=, 1
  sync 2
  brnz $m1, 4b

5:
  ld32step $m1, $mzero, $m9+=, 1
  brz $m1, 7f
6:
  ld32step $m0, $mzero, $m9+=, 1
  // The supervisor has no turn while all workers are busy, so this starts the first that comes free.
  run $m1, $m0, 0
  ld32step $m1, $mzero, $m9+=, 1
  brnz $m1, 6b
  sync 2
7:
  br $lr
.size __poplar_compute_set, . - __poplar_compute_set
