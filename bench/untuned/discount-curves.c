#include <math.h>
#include <stdint.h>
#include <stdlib.h>
void kernel(long n, long m, float R[n], float C[n][m], float O[n]) {
  for (long b = 0; b < n; b++) {
    float total = 0.0f;
    for (long t = 0; t < m; t++) {
      total = total + (C[b][t] * expf((R[b] * (float)t) * -0.05f));
    }
    O[b] = total;
  }
}
