#include <math.h>
#include <stdint.h>
#include <stdlib.h>
static inline int min_i32(int a, int b) { return a < b ? a : b; }
static inline int max_i32(int a, int b) { return a > b ? a : b; }
void kernel(int h, int w, uint8_t *A, uint8_t *O) {
  for (int y = 1; y < h - 1; y++) {
    for (int x = 1; x < w - 1; x++) {
      for (int c = 0; c < 3; c++) {
        int blur = ((((A[((((y - 1) * w) + x) * 3) + c] + A[((((y + 1) * w) + x) * 3) + c]) + A[(((y * w) + (x - 1)) * 3) + c]) + A[(((y * w) + (x + 1)) * 3) + c]) + 2) >> 2;
        int detail = A[(((y * w) + x) * 3) + c] - blur;
        O[(((y * w) + x) * 3) + c] = (abs(detail) > 8) ? min_i32(max_i32(A[(((y * w) + x) * 3) + c] + detail, 0), 255) : A[(((y * w) + x) * 3) + c];
      }
    }
  }
}
