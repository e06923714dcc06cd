// The inner loop goes outside, but the loop over time cannot go inside.
// RUN: hclopt %s -optimize-loops='trees decisions="interchange(i1, [i2, i1])"' --check-each -o /dev/null 2>&1 | FileCheck %s
// RUN: not hclopt %s -optimize-loops='decisions="interchange(i0, [i1, i0])"' 2>&1 | FileCheck %s --check-prefix=ILLEGAL

// CHECK-LABEL: and written as
// CHECK: for i2 in 0 .. 6
// CHECK: for i1 in 1 .. 5
// CHECK: --check-each compared 1 function
// ILLEGAL: cannot apply {{.*}}: an iteration would overtake
func.func @main(%a: memref<6x6xi32>, %b: memref<6x6xi32>) {
  affine.for %t = 0 to 3 {
    affine.for %i = 1 to 5 {
      affine.for %j = 0 to 6 {
        %l = affine.load %a[%i + 1, %j] : memref<6x6xi32>
        %r = affine.load %b[%i, %j] : memref<6x6xi32>
        %new = arith.subi %l, %r : i32
        affine.store %new, %a[%i, %j] : memref<6x6xi32>
      }
    }
  }
  return
}
