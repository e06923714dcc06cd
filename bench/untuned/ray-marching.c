#include <math.h>
#include <stdint.h>
#include <stdlib.h>
static inline float min_f32(float a, float b) { return a < b ? a : b; }
void kernel(int h, int w, float O[h][w]) {
  for (int y = 0; y < h; y++) {
    for (int x = 0; x < w; x++) {
      float dx = (float)(x - (w / 2)) * 0.004f;
      float dy = (float)(y - (h / 2)) * 0.004f;
      float t = 0.0f;
      float gap = 1.0f;
      int steps = 0;
      while (gap > 0.001f && t < 20.0f && steps < 64) {
        gap = min_f32(sqrtf(((t * t) * ((dx * dx) + (dy * dy))) + ((t - 4.0f) * (t - 4.0f))) - 1.0f, 1.5f - (t * dy));
        t = t + (gap * 0.8f);
        steps = steps + 1;
      }
      O[y][x] = t;
    }
  }
}
