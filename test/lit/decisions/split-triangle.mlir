// What four rows have in common is a rectangle.
// RUN: hclopt %s -optimize-loops='trees decisions="split_triangle(i0, 4)"' --check-each -o /dev/null 2>&1 | FileCheck %s
// RUN: not hclopt %s -optimize-loops='decisions="split_triangle(i1, 4)"' 2>&1 | FileCheck %s --check-prefix=ILLEGAL

// CHECK-LABEL: and written as
// CHECK: for i0s in 0 .. 8 step 4
// CHECK: for i1 in 0 .. i0s
// CHECK: for i1 in i0s .. i0
// CHECK: --check-each compared 1 function
// ILLEGAL: cannot apply {{.*}}: it has no first inner loop
#same = affine_map<(d) -> (d)>
func.func @main(%a: memref<10x10xi32>, %c: memref<10x10xi32>) {
  affine.for %i = 0 to 10 {
    affine.for %k = 0 to #same(%i) {
      %l = affine.load %a[%i, %k] : memref<10x10xi32>
      %r = affine.load %c[0, %k] : memref<10x10xi32>
      %old = affine.load %c[0, %i] : memref<10x10xi32>
      %p = arith.muli %l, %r : i32
      %new = arith.subi %p, %old : i32
      affine.store %new, %c[0, %i] : memref<10x10xi32>
    }
  }
  return
}
