// endless.S on a tile whose memory is mostly full of data.
#include "endless.S"

.data
.globl ballast
ballast: .fill 400000, 1, 1
