// The rows are free, but the elements of a row are not.
// RUN: hclopt %s -optimize-loops='trees decisions="threads(i0, 3)"' --check-each -o /dev/null 2>&1 | FileCheck %s
// RUN: not hclopt %s -optimize-loops='decisions="threads(i1, 3)"' 2>&1 | FileCheck %s --check-prefix=ILLEGAL

// CHECK-LABEL: and written as
// CHECK: for i0 in 0 .. 7 threads 3
// CHECK: --check-each compared 1 function
// ILLEGAL: cannot apply {{.*}}: its iterations depend on each other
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
