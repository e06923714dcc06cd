#include <stdio.h>

#include "transpose.h"

int main(void) {
  int32_t a[6] = {1, 2, 3, 4, 5, 6}, b[6];
  hclopt_int32_2d in = {a, a, 0, {2, 3}, {3, 1}}, out = {b, b, 0, {3, 2}, {2, 1}};
  _mlir_ciface_transpose(&in, &out);
  printf("%d %d %d %d %d %d\n", b[0], b[1], b[2], b[3], b[4], b[5]);
}
