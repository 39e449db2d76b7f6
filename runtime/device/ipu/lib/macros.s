// Shared by the routines that compiled code calls. These take their arguments in $m0 to $m3 and $a0, may
// overwrite $m0 to $m6 and $a0 to $a5, and return through $lr. Those without floats also run on the supervisor.

// Begins a routine in a section of its own, so that the linker drops it if nothing calls it.
.macro routine name, alias
  .section .text.\name, "ax"
  .align 4
  .globl \name
\name:
  .ifnb \alias
  .globl \alias
\alias:
  .endif
.endm

// The tile stores only whole words. This replaces one byte of a word with the low byte of `value`. It masks the
// old byte out, so that --check sees the new one as written. `word` may be the same register as `value`.
.macro store_byte value, address, byte, place, word
  and \byte, \value, 255
  shl \place, \address, 3
  shl \byte, \byte, \place
  setzi \word, 255
  shl \place, \word, \place
  andc \word, \address, 3
  ld32 \word, \word, 0
  andc \word, \word, \place
  or \word, \word, \byte
  andc \place, \address, 3
  st32 \word, \place, 0
.endm

// Negates `value` if `sign` is all ones, and leaves it if that is zero.
.macro apply_sign value, sign
  xor \value, \value, \sign
  sub \value, \value, \sign
.endm
