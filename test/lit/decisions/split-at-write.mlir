// The fourth iteration changes the element that all read.
// RUN: hclopt %s -optimize-loops='trees decisions="split_at_write(i0)"' --check-each -o /dev/null 2>&1 | FileCheck %s

// CHECK-LABEL: and written as
// CHECK: for i0 in 0 .. 3
// CHECK: for i0 in 3 .. 4
// CHECK: for i0 in 4 .. 9
// CHECK: --check-each compared 1 function
func.func @main(%a: memref<9xi32>) {
  affine.for %i = 0 to 9 {
    %l = affine.load %a[%i] : memref<9xi32>
    %r = affine.load %a[3] : memref<9xi32>
    %new = arith.subi %l, %r : i32
    affine.store %new, %a[%i] : memref<9xi32>
  }
  return
}
