#include <math.h>
#include <stdint.h>
#include <stdlib.h>
void kernel(int n, int p, double L[p][p], double B[n][p]) {
  for (int s = 0; s < n; s++) {
    for (int i = 0; i < p; i++) {
      double total = B[s][i];
      for (int j = 0; j < i; j++) {
        total = total - (L[i][j] * B[s][j]);
      }
      B[s][i] = total / (L[i][i] + 3.0);
    }
  }
}
