// Five PEs that use an instruction of tests/machines/programs/plugin.py, and leave 7 * 6 + 100.
.wafer 1, 5
.program 0
.data
.p2align 2
.globl out
out: .zero 4
.size out, 4
.text
main:
  move r0, 7
  move r1, 6
  madd r0, r1, 100
  sw zero, out, r0
  jump r23
.end_program
.place 0, 0, 0
.place 0, 1, 0
.place 0, 2, 0
.place 0, 3, 0
.place 0, 4, 0
