#include <math.h>
#include <stdint.h>
#include <stdlib.h>
static inline int max_i32(int a, int b) { return a > b ? a : b; }
void kernel(int n, int m, uint8_t *T, int *O) {
  for (int line = 0; line < n; line++) {
    int run = 1;
    int longest = 1;
    for (int k = 1; k < m; k++) {
      if (T[(line * m) + k] == T[(line * m) + (k - 1)]) {
        run = run + 1;
        longest = max_i32(longest, run);
      } else {
        run = 1;
      }
    }
    O[line] = longest;
  }
}
