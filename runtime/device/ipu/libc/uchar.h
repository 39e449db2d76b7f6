// libc++ needs this type, although a tile converts no characters.
#pragma once

typedef struct {
  int unused;
} mbstate_t;
