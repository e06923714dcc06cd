#include <math.h>
#include <stdint.h>
#include <stdlib.h>
void kernel(int n, int window, uint8_t *T, uint8_t *L, uint8_t *D) {
  for (int i = window; i < n; i++) {
    int best = 0;
    int distance = 0;
    for (int back = 1; back < window + 1; back++) {
      int k = 0;
      while (k < 16 && T[i + k] == T[(i - back) + k]) {
        k = k + 1;
      }
      if (k > best) {
        best = k;
        distance = back;
      }
    }
    L[i] = best;
    D[i] = distance;
  }
}
