// Two products of bytes are one op on pairs. The fifth step is left over.
// RUN: hclopt %s -optimize-loops='trees decisions="pair(i0)"' --check-each -o /dev/null 2>&1 | FileCheck %s
// RUN: sed 's/i8/i24/g' %s | not hclopt - -optimize-loops='decisions="pair(i0)"' 2>&1 | FileCheck %s --check-prefix=ILLEGAL

// CHECK-LABEL: and written as
// CHECK: for i2 in 0 .. 2
// CHECK-NEXT: pairs(
// CHECK: for i2 in 4 .. 5
// CHECK: --check-each compared 1 function
// ILLEGAL: cannot apply {{.*}}: it is no sum of products of integers of 16 bits
func.func @main(%a: memref<3x5xi8>, %b: memref<5x4xi8>, %c: memref<3x4xi32>) {
  affine.for %i = 0 to 3 {
    affine.for %j = 0 to 4 {
      affine.for %k = 0 to 5 {
        %left = affine.load %a[%i, %k] : memref<3x5xi8>
        %right = affine.load %b[%k, %j] : memref<5x4xi8>
        %x = arith.extsi %left : i8 to i32
        %y = arith.extui %right : i8 to i32
        %product = arith.muli %x, %y : i32
        %old = affine.load %c[%i, %j] : memref<3x4xi32>
        %new = arith.addi %old, %product : i32
        affine.store %new, %c[%i, %j] : memref<3x4xi32>
      }
    }
  }
  return
}
