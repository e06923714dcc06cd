#include <math.h>
#include <stdint.h>
#include <stdlib.h>
void kernel(int n, int steps, double *Z, double *X) {
  for (int track = 0; track < n; track++) {
    double x = 0.0;
    double v = 0.0;
    double p = 1.0;
    for (int t = 0; t < steps; t++) {
      x = x + v;
      p = p + 0.01;
      double gain = p / (p + 0.5);
      double miss = Z[(track * steps) + t] - x;
      x = x + (gain * miss);
      v = v + ((0.1 * gain) * miss);
      p = (1.0 - gain) * p;
      X[(track * steps) + t] = x;
    }
  }
}
