// RUN: hclopt %s -lower-transform-layout --run --arg '[[1, 2, 3], [4, 5, 6]]' | FileCheck %s

// CHECK{LITERAL}: [[1, 4], [2, 5], [3, 6]]
func.func @transpose(%m: memref<2x3xi8>) -> memref<3x2xi8> {
  %0 = allo.transform_layout %m offsets = [0, 0] sizes = [3, 2] strides = [1, 3] : memref<2x3xi8> -> memref<3x2xi8>
  return %0 : memref<3x2xi8>
}
