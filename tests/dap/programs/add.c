#include <attributes.h>

__host int input;
__host int output;

int main(void) {
  output = input + 1;  // add
  return 0;
}
