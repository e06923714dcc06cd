// Two rows share the inner loop, and the odd one is left over.
// RUN: hclopt %s -optimize-loops='trees decisions="jam(i0, 2)"' --check-each -o /dev/null 2>&1 | FileCheck %s
// RUN: not hclopt %s -optimize-loops='decisions="jam(i0, 1)"' 2>&1 | FileCheck %s --check-prefix=ILLEGAL

// CHECK-LABEL: and written as
// CHECK: for i0 in 0 .. 6 step 2
// CHECK: m0[i0, i1] =
// CHECK: m0[i0 + 1, i1] =
// CHECK: for i0 in 6 .. 7
// CHECK: --check-each compared 1 function
// ILLEGAL: cannot apply {{.*}}: it takes at least two
func.func @main(%a: memref<7x7xi32>, %b: memref<7x7xi32>) {
  affine.for %i = 0 to 7 {
    affine.for %j = 1 to 7 {
      %l = affine.load %a[%i, %j - 1] : memref<7x7xi32>
      %r = affine.load %b[%i, %j] : memref<7x7xi32>
      %new = arith.subi %l, %r : i32
      affine.store %new, %a[%i, %j] : memref<7x7xi32>
    }
  }
  return
}
