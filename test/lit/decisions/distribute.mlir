// The first statement can run ahead of the second.
// RUN: hclopt %s -optimize-loops='trees decisions="distribute(i0)"' --check-each -o /dev/null 2>&1 | FileCheck %s

// CHECK-LABEL: and written as
// CHECK: for i0 in 1 .. 9
// CHECK: m0[i0] =
// CHECK: for i0 in 1 .. 9
// CHECK: m1[i0] =
// CHECK: --check-each compared 1 function
func.func @main(%a: memref<9xi32>, %b: memref<9xi32>) {
  affine.for %i = 1 to 9 {
    %l = affine.load %a[%i] : memref<9xi32>
    %r = affine.load %a[%i - 1] : memref<9xi32>
    %new = arith.subi %l, %r : i32
    affine.store %new, %a[%i] : memref<9xi32>
    %x = affine.load %a[%i - 1] : memref<9xi32>
    affine.store %x, %b[%i] : memref<9xi32>
  }
  return
}
