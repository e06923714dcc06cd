#include <math.h>
#include <stdint.h>
#include <stdlib.h>
void kernel(long beams, long sensors, long n, float X[sensors][n + 64], int D[beams][sensors], float O[beams][n]) {
  for (long b = 0; b < beams; b++) {
    for (long t = 0; t < n; t++) {
      float total = 0.0f;
      for (long s = 0; s < sensors; s++) {
        total = total + X[s][t + D[b][s]];
      }
      O[b][t] = total;
    }
  }
}
