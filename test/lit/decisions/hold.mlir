// The element is read before the loop, and written after it.
// RUN: hclopt %s -optimize-loops='trees decisions="hold(i1)"' --check-each -o /dev/null 2>&1 | FileCheck %s

// CHECK-LABEL: and written as
// CHECK: scalar0[i0] = m2[i0, 0]
// CHECK: for i1 in
// CHECK: m2[i0, 0] = scalar0[i0]
// CHECK: --check-each compared 1 function
func.func @main(%a: memref<6x6xi32>, %b: memref<6x6xi32>, %c: memref<6x6xi32>) {
  affine.for %i = 0 to 6 {
    affine.for %k = 0 to 6 {
      %l = affine.load %a[%i, %k] : memref<6x6xi32>
      %r = affine.load %b[0, %k] : memref<6x6xi32>
      %old = affine.load %c[%i, 0] : memref<6x6xi32>
      %p = arith.muli %l, %r : i32
      %new = arith.subi %p, %old : i32
      affine.store %new, %c[%i, 0] : memref<6x6xi32>
    }
  }
  return
}
