// A tile that does not reach the edge has a constant length.
// RUN: hclopt %s -optimize-loops='trees decisions="block(i0, 2, 4) split_whole(i1)"' --check-each -o /dev/null 2>&1 | FileCheck %s

// CHECK-LABEL: and written as
// CHECK: for i1 in i1t .. i1t + 4
// CHECK: else:
// CHECK: --check-each compared 1 function
func.func @main(%a: memref<6x6xi32>, %b: memref<6x6xi32>) {
  affine.for %i = 0 to 6 {
    affine.for %j = 0 to 6 {
      %l = affine.load %b[%j, %i] : memref<6x6xi32>
      %r = affine.load %a[%i, %j] : memref<6x6xi32>
      %new = arith.subi %l, %r : i32
      affine.store %new, %a[%i, %j] : memref<6x6xi32>
    }
  }
  return
}
