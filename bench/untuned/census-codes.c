#include <math.h>
#include <stdint.h>
#include <stdlib.h>
void kernel(int h, int w, uint8_t *A, uint32_t *O) {
  for (int y = 2; y < h - 2; y++) {
    for (int x = 2; x < w - 2; x++) {
      uint32_t code = 0u;
      for (int dy = 0; dy < 5; dy++) {
        for (int dx = 0; dx < 5; dx++) {
          code = code << 1u;
          if (A[(((y + dy) - 2) * w) + ((x + dx) - 2)] < A[(y * w) + x]) {
            code = code | 1u;
          }
        }
      }
      O[(y * w) + x] = code;
    }
  }
}
