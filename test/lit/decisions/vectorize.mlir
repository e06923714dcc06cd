// Four rows at a time, each with its own recurrence.
// RUN: hclopt %s -optimize-loops='trees decisions="vectorize(i0, [4])"' --check-each -o /dev/null 2>&1 | FileCheck %s
// RUN: not hclopt %s -optimize-loops='decisions="vectorize(i1, [4])"' 2>&1 | FileCheck %s --check-prefix=ILLEGAL

// CHECK-LABEL: and written as
// CHECK: for i0 in 0 .. 8 step 4 lanes 4
// CHECK: for i0 in 8 .. 9
// CHECK: --check-each compared 1 function
// ILLEGAL: cannot apply {{.*}}: an iteration depends on one shortly before it
func.func @main(%a: memref<9x9xi32>, %b: memref<9x9xi32>) {
  affine.for %i = 0 to 9 {
    affine.for %j = 1 to 9 {
      %l = affine.load %a[%j - 1, %i] : memref<9x9xi32>
      %r = affine.load %b[%j, %i] : memref<9x9xi32>
      %new = arith.subi %l, %r : i32
      affine.store %new, %a[%j, %i] : memref<9x9xi32>
    }
  }
  return
}
