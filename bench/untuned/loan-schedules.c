#include <math.h>
#include <stdint.h>
#include <stdlib.h>
void kernel(int n, double *B, double *R, int *M, double *I) {
  for (int k = 0; k < n; k++) {
    double balance = B[k] * 100000.0;
    double paid = 0.0;
    int months = 0;
    while (balance > 0.0 && months < 360) {
      double interest = (balance * R[k]) * 0.005;
      paid = paid + interest;
      balance = balance + (interest - 900.0);
      months = months + 1;
    }
    M[k] = months;
    I[k] = paid;
  }
}
