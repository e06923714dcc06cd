#include <math.h>
#include <stdint.h>
#include <stdlib.h>
void kernel(int assets, int days, float *P, float *O, int *N) {
  for (int a = 0; a < assets; a++) {
    float quick = P[(0 * assets) + a];
    float slow = P[(0 * assets) + a];
    int held = 0;
    float gain = 0.0f;
    int trades = 0;
    for (int t = 1; t < days; t++) {
      if (held == 1) {
        gain = gain + (P[(t * assets) + a] - P[((t - 1) * assets) + a]);
      }
      quick = quick + (0.2f * (P[(t * assets) + a] - quick));
      slow = slow + (0.05f * (P[(t * assets) + a] - slow));
      int wanted = (quick > slow) ? 1 : 0;
      if (wanted != held) {
        trades = trades + 1;
        held = wanted;
      }
    }
    O[a] = gain;
    N[a] = trades;
  }
}
