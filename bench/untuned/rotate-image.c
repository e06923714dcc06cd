#include <math.h>
#include <stdint.h>
#include <stdlib.h>
void kernel(int h, int w, float *A, float *O) {
  for (int y = 0; y < h; y++) {
    for (int x = 0; x < w; x++) {
      int u = (int)((((float)x * 0.96f) - ((float)y * 0.28f)) + 150.0f);
      int v = (int)((((float)x * 0.28f) + ((float)y * 0.96f)) - 150.0f);
      if (u >= 0 && u < w && v >= 0 && v < h) {
        O[(y * w) + x] = A[(v * w) + u];
      } else {
        O[(y * w) + x] = 0.0f;
      }
    }
  }
}
