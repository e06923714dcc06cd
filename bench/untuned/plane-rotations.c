#include <math.h>
#include <stdint.h>
#include <stdlib.h>
void kernel(int n, int m, int sweeps, float *A, float *C) {
  for (int sweep = 0; sweep < sweeps; sweep++) {
    for (int j = 0; j < m - 1; j++) {
      float c = C[j];
      float s = sqrtf(1.0f - (c * c));
      for (int i = 0; i < n; i++) {
        float left = A[(i * m) + j];
        A[(i * m) + j] = (c * left) + (s * A[(i * m) + (j + 1)]);
        A[(i * m) + (j + 1)] = (c * A[(i * m) + (j + 1)]) - (s * left);
      }
    }
  }
}
