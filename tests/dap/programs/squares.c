#include <defs.h>

struct Tally {
  int count;
  int sums[2];
} tally;
volatile int stray_address;

__attribute__((noinline)) int square(int number) {
  int result = number * number;
  return result;  // return
}

int main(void) {
  for (int round = 1; round <= 4; ++round) {
    tally.sums[me()] += square(round + 10 * me());  // call
    tally.count = round;                            // count
  }
  return *(volatile int*)stray_address;  // load
}
