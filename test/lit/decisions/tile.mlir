// Two rows by two vectors, with a smaller tile at each edge.
// RUN: hclopt %s -optimize-loops='trees decisions="hold(i2) tile(i0, [2, 8], 1, 4)"' --check-each -o /dev/null 2>&1 | FileCheck %s
// RUN: not hclopt %s -optimize-loops='decisions="tile(i0, [2, 2, 2])"' 2>&1 | FileCheck %s --check-prefix=ILLEGAL

// CHECK-LABEL: and written as
// CHECK: for i0t_2 in 0 .. 2
// CHECK: lanes 4
// CHECK: lanes 3
// CHECK: --check-each compared 1 function
// ILLEGAL: cannot apply {{.*}}: its iterations depend on each other
func.func @main(%a: memref<11x11xi32>, %b: memref<11x11xi32>, %c: memref<11x11xi32>) {
  affine.for %i = 0 to 5 {
    affine.for %j = 0 to 11 {
      affine.for %k = 0 to 3 {
        %l = affine.load %a[%i, %k] : memref<11x11xi32>
        %r = affine.load %b[%k, %j] : memref<11x11xi32>
        %old = affine.load %c[%i, %j] : memref<11x11xi32>
        %p = arith.muli %l, %r : i32
        %new = arith.subi %p, %old : i32
        affine.store %new, %c[%i, %j] : memref<11x11xi32>
      }
    }
  }
  return
}
