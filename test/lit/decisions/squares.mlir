// Four rows of the source become four vectors of the result.
// RUN: hclopt %s -optimize-loops='trees decisions="squares(i0, 4)"' --check-each -o /dev/null 2>&1 | FileCheck %s
// RUN: not hclopt %s -optimize-loops='decisions="squares(i0, 3)"' 2>&1 | FileCheck %s --check-prefix=ILLEGAL

// CHECK-LABEL: and written as
// CHECK: step 4 lanes 4
// CHECK: m1[i0 + 3, i1] =
// CHECK: --check-each compared 1 function
// ILLEGAL: cannot apply {{.*}}: a side is 4, 8 or 16
func.func @main(%a: memref<9x9xi32>, %b: memref<9x9xi32>) {
  affine.for %i = 0 to 9 {
    affine.for %j = 0 to 9 {
      %l = affine.load %b[%j, %i] : memref<9x9xi32>
      %r = affine.load %a[%i, %j] : memref<9x9xi32>
      %new = arith.subi %l, %r : i32
      affine.store %new, %a[%i, %j] : memref<9x9xi32>
    }
  }
  return
}
