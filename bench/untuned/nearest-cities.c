#include <math.h>
#include <stdint.h>
#include <stdlib.h>
void kernel(int n, double X[n], double Y[n], int O[n]) {
  for (int a = 0; a < n; a++) {
    double best = 1000000.0;
    int chosen = -1;
    for (int b = 0; b < n; b++) {
      double d = ((X[a] - X[b]) * (X[a] - X[b])) + ((Y[a] - Y[b]) * (Y[a] - Y[b]));
      if (b != a && d < best) {
        best = d;
        chosen = b;
      }
    }
    O[a] = chosen;
  }
}
