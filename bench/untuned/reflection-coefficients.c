#include <math.h>
#include <stdint.h>
#include <stdlib.h>
void kernel(int n, float *R, float *K) {
  float A[11];
  float B[11];
  for (int frame = 0; frame < n; frame++) {
    float error = R[(frame * 11) + 0] + 10.0f;
    for (int i = 0; i < 11; i++) {
      A[i] = 0.0f;
    }
    for (int i = 1; i < 11; i++) {
      float total = R[(frame * 11) + i];
      for (int j = 1; j < i; j++) {
        total = total - (A[j] * R[(frame * 11) + (i - j)]);
      }
      float k = total / error;
      for (int j = 1; j < i; j++) {
        B[j] = A[j] - (k * A[i - j]);
      }
      for (int j = 1; j < i; j++) {
        A[j] = B[j];
      }
      A[i] = k;
      error = error * (1.0f - (k * k));
      K[(frame * 10) + (i - 1)] = k;
    }
  }
}
