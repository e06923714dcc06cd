// Tiles of 4 by 3, which are cut short at the edges.
// RUN: hclopt %s -optimize-loops='trees decisions="block(i0, 4, 3)"' --check-each -o /dev/null 2>&1 | FileCheck %s
// RUN: not hclopt %s -optimize-loops='decisions="block(i1, 4, 3)"' 2>&1 | FileCheck %s --check-prefix=ILLEGAL

// CHECK-LABEL: and written as
// CHECK: for i0t in 0 .. 10 step 4
// CHECK: for i1t in 0 .. 10 step 3
// CHECK: --check-each compared 1 function
// ILLEGAL: cannot apply {{.*}}: no loop is perfectly nested
func.func @main(%a: memref<10x10xi32>, %b: memref<10x10xi32>) {
  affine.for %i = 0 to 10 {
    affine.for %j = 0 to 10 {
      %l = affine.load %b[%j, %i] : memref<10x10xi32>
      %r = affine.load %a[%i, %j] : memref<10x10xi32>
      %new = arith.subi %l, %r : i32
      affine.store %new, %a[%i, %j] : memref<10x10xi32>
    }
  }
  return
}
