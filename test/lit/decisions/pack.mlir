// Tiles of 3 rows and 2 vectors of 4, and a reduction in pieces of 3. No size divides evenly.
// RUN: hclopt %s -optimize-loops='trees decisions="pack(i0, i0, 3, 2, 4, 2, 3)"' --check-each -o /dev/null 2>&1 | FileCheck %s
// RUN: not hclopt %s -optimize-loops='decisions="pack(i0, i2, 3, 2, 4, 2, 3)"' 2>&1 | FileCheck %s --check-prefix=ILLEGAL

// CHECK-LABEL: and written as
// CHECK: for i0b in 0 .. 7 step 6
// CHECK: for i2b in 0 .. 8 step 3
// CHECK: lanes 4
// CHECK: --check-each compared 1 function
// ILLEGAL: cannot apply {{.*}}: it is no contraction
func.func @main(%a: memref<10x10xi32>, %b: memref<10x10xi32>, %c: memref<10x10xi32>) {
  affine.for %i = 0 to 7 {
    affine.for %j = 0 to 10 {
      affine.for %k = 0 to 8 {
        %l = affine.load %a[%i, %k] : memref<10x10xi32>
        %r = affine.load %b[%k, %j] : memref<10x10xi32>
        %old = affine.load %c[%i, %j] : memref<10x10xi32>
        %p = arith.muli %l, %r : i32
        %new = arith.subi %p, %old : i32
        affine.store %new, %c[%i, %j] : memref<10x10xi32>
      }
    }
  }
  return
}
