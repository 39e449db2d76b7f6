// Prints more than a tile's log holds.
#include <print.h>

extern "C" void chat() {
  for (int line = 0; line < 400; ++line) printf("%d\n", line);
}
