#include <math.h>
#include <stdint.h>
#include <stdlib.h>
void kernel(int n, int d, int walks, int steps, int *N, int *O) {
  for (int k = 0; k < walks; k++) {
    uint32_t state = (k * 747) + 1;
    int v = k % n;
    for (int t = 0; t < steps; t++) {
      state = state ^ (state << 13u);
      state = state ^ (state >> 17u);
      state = state ^ (state << 5u);
      v = N[(v * d) + ((state >> 4u) % d)];
    }
    O[k] = v;
  }
}
