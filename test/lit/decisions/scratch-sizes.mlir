// Distributing the middle loop gives the sum a buffer of `i` elements, so the outer loop has to keep its index.
// RUN: hclopt %s -optimize-loops='decisions="distribute(i1)"' --check-each -o /dev/null 2>&1 | FileCheck %s
// RUN: not hclopt %s -optimize-loops='decisions="distribute(i1) unroll(i0)"' 2>&1 | FileCheck %s --check-prefix=REFUSED

// CHECK: --check-each compared 1 function
// REFUSED: the size of a scratch buffer in it depends on it: decide from the outside in
func.func @main(%a: memref<4x4xi32>, %b: memref<4x4xi32>) {
  %zero = arith.constant 0 : i32
  affine.for %i = 0 to 4 {
    affine.for %j = 0 to affine_map<(i) -> (i)>(%i) {
      %sum = affine.for %k = 0 to 4 iter_args(%partial = %zero) -> i32 {
        %x = affine.load %a[%k, %j] : memref<4x4xi32>
        %next = arith.addi %partial, %x : i32
        affine.yield %next : i32
      }
      affine.store %sum, %b[%i, %j] : memref<4x4xi32>
    }
  }
  return
}
