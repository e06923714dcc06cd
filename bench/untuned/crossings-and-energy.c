#include <math.h>
#include <stdint.h>
#include <stdlib.h>
void kernel(int frames, int n, float *X, int *Z, float *E) {
  for (int f = 0; f < frames; f++) {
    int count = 0;
    float energy = 0.0f;
    for (int t = 1; t < n; t++) {
      if (((X[(f * n) + t] - 0.55f) * (X[(f * n) + (t - 1)] - 0.55f)) < 0.0f) {
        count = count + 1;
      }
      energy = energy + (X[(f * n) + t] * X[(f * n) + t]);
    }
    Z[f] = count;
    E[f] = energy;
  }
}
