// The second nest follows one row behind, so the temporary needs only a ring of rows.
// RUN: hclopt %s -optimize-loops='trees decisions="sweep(i0, 2, 1)"' --check-each -o /dev/null 2>&1 | FileCheck %s
// RUN: not hclopt %s -optimize-loops='decisions="sweep(i0, 3, 1)"' 2>&1 | FileCheck %s --check-prefix=ILLEGAL

// CHECK-LABEL: and written as
// CHECK: with scratch0: memref<2x
// CHECK: for i2f in
// CHECK: --check-each compared 1 function
// ILLEGAL: cannot apply {{.*}}: too few loops follow it
func.func @main(%a: memref<20x8xi32>, %b: memref<20x8xi32>) {
  %t = memref.alloc() : memref<20x8xi32>
  affine.for %i = 0 to 20 {
    affine.for %j = 0 to 8 {
      %l = affine.load %a[%i, %j] : memref<20x8xi32>
      %r = affine.load %a[0, %j] : memref<20x8xi32>
      %new = arith.subi %l, %r : i32
      affine.store %new, %t[%i, %j] : memref<20x8xi32>
    }
  }
  affine.for %i = 0 to 19 {
    affine.for %j = 0 to 8 {
      %l = affine.load %t[%i + 1, %j] : memref<20x8xi32>
      %r = affine.load %t[%i, %j] : memref<20x8xi32>
      %new = arith.subi %l, %r : i32
      affine.store %new, %b[%i, %j] : memref<20x8xi32>
    }
  }
  memref.dealloc %t : memref<20x8xi32>
  return
}
