#include <math.h>
#include <stdint.h>
#include <stdlib.h>
void kernel(double P[30000][3], int T[200000][4], double O[200000]) {
  double E[3][3];
  for (int t = 0; t < 200000; t++) {
    for (int edge = 0; edge < 3; edge++) {
      for (int c = 0; c < 3; c++) {
        E[edge][c] = P[T[t][edge + 1]][c] - P[T[t][0]][c];
      }
    }
    O[t] = fabs(((E[0][0] * ((E[1][1] * E[2][2]) - (E[1][2] * E[2][1]))) - (E[0][1] * ((E[1][0] * E[2][2]) - (E[1][2] * E[2][0])))) + (E[0][2] * ((E[1][0] * E[2][1]) - (E[1][1] * E[2][0])))) / 6.0;
  }
}
