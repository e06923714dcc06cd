#include <math.h>
#include <stdint.h>
#include <stdlib.h>
void kernel(int n, uint8_t *T, uint8_t *O) {
  for (int i = 0; i < n; i++) {
    int high = T[2 * i];
    int low = T[(2 * i) + 1];
    O[i] = (((high < 58) ? (high - 48) : ((high | 32) - 87)) << 4) | (((low < 58) ? (low - 48) : ((low | 32) - 87)) & 15);
  }
}
