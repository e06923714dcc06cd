// More shares than cores, and than iterations: the caller takes those that no helper has taken.
// RUN: hclopt %s -optimize-loops='decisions="threads(i0, 40)"' --run --arg '[1, 2, 3]' | FileCheck %s

// CHECK: 14
func.func @main(%m: memref<3xi32>) -> i32 {
  affine.for %i = 0 to 3 {
    %x = affine.load %m[%i] : memref<3xi32>
    %square = arith.muli %x, %x : i32
    affine.store %square, %m[%i] : memref<3xi32>
  }
  %a = affine.load %m[0] : memref<3xi32>
  %b = affine.load %m[1] : memref<3xi32>
  %c = affine.load %m[2] : memref<3xi32>
  %ab = arith.addi %a, %b : i32
  %sum = arith.addi %ab, %c : i32
  return %sum : i32
}
