// The supervisor vertex TileNumber of vertices.cpp.

.supervisor
.globl __runCodelet_TileNumber
__runCodelet_TileNumber:
  ld32 $m0, $m0, 0
  get $m1, $TILE_ID
  st32 $m1, $m0, 0
  br $lr
