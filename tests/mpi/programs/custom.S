// Uses two instructions of tests/machines/programs/plugin.py, and leaves 7 * 6 + 100 and a sixth of that.
.text
.globl __bootstrap
__bootstrap:
  move r0, 7
  move r1, 6
  madd r0, r1, 100
  divmod r2, r3, r0, r1
  sw zero, out, r0
  sw zero, out + 4, r2
  stop

.section .dpu_host, "aw"
.balign 8
.globl out
out: .zero 8
.size out, 8
