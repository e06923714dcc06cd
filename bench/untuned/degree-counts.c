#include <math.h>
#include <stdint.h>
#include <stdlib.h>
void kernel(int n, int m, int *F, int *T, int *D) {
  for (int e = 0; e < m; e++) {
    if (F[e] != T[e]) {
      D[F[e]] = D[F[e]] + 1;
      D[T[e]] = D[T[e]] + 1;
    }
  }
}
