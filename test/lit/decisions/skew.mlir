// Three steps of time sweep over the row together.
// RUN: hclopt %s -optimize-loops='trees decisions="skew(i0, 3, [4])"' --check-each -o /dev/null 2>&1 | FileCheck %s
// RUN: not hclopt %s -optimize-loops='decisions="skew(i0, 3, [4, 4])"' 2>&1 | FileCheck %s --check-prefix=ILLEGAL

// CHECK-LABEL: and written as
// CHECK: for i0b in 0 .. 5 step 3
// CHECK: for i2f in
// CHECK: for i0 in max(0, i0b)
// CHECK: --check-each compared 1 function
// ILLEGAL: cannot apply {{.*}}: a nest has too few loops
func.func @main(%a: memref<16xi32>, %b: memref<16xi32>) {
  affine.for %t = 0 to 5 {
    affine.for %i = 1 to 15 {
      %l = affine.load %a[%i - 1] : memref<16xi32>
      %r = affine.load %a[%i + 1] : memref<16xi32>
      %new = arith.subi %l, %r : i32
      affine.store %new, %b[%i] : memref<16xi32>
    }
    affine.for %i = 1 to 15 {
      %l = affine.load %b[%i - 1] : memref<16xi32>
      %r = affine.load %b[%i + 1] : memref<16xi32>
      %new = arith.subi %l, %r : i32
      affine.store %new, %a[%i] : memref<16xi32>
    }
  }
  return
}
