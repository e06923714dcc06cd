// Only the first iteration tests the index.
// RUN: hclopt %s -optimize-loops='trees decisions="split_edges(i0)"' --check-each -o /dev/null 2>&1 | FileCheck %s

// CHECK-LABEL: and written as
// CHECK: for i0 in 0 .. 1
// CHECK: if i0 - 1 >= 0
// CHECK: for i0 in 1 .. 9
// CHECK: --check-each compared 1 function
func.func @main(%a: memref<9xi32>, %b: memref<9xi32>) {
  affine.for %i = 0 to 9 {
    affine.if affine_set<(d) : (d - 1 >= 0)>(%i) {
      %l = affine.load %b[%i - 1] : memref<9xi32>
      %r = affine.load %b[%i] : memref<9xi32>
      %new = arith.subi %l, %r : i32
      affine.store %new, %a[%i] : memref<9xi32>
    }
  }
  return
}
