// The second loop reads ahead, so it runs one iteration behind.
// RUN: hclopt %s -optimize-loops='trees decisions="fuse(i0, 2, 1)"' --check-each -o /dev/null 2>&1 | FileCheck %s
// RUN: not hclopt %s -optimize-loops='decisions="fuse(i0, 2, 0)"' 2>&1 | FileCheck %s --check-prefix=ILLEGAL

// CHECK-LABEL: and written as
// CHECK: for i0 in 0 .. 9
// CHECK: if i0 - 1 >= 0
// CHECK: m1[i0 - 1] =
// CHECK: --check-each compared 1 function
// ILLEGAL: cannot apply {{.*}}: their bounds differ
func.func @main(%a: memref<9xi32>, %b: memref<9xi32>) {
  affine.for %i = 0 to 9 {
    %l = affine.load %a[%i] : memref<9xi32>
    %r = affine.load %b[%i] : memref<9xi32>
    %new = arith.subi %l, %r : i32
    affine.store %new, %a[%i] : memref<9xi32>
  }
  affine.for %i = 0 to 8 {
    %l = affine.load %a[%i + 1] : memref<9xi32>
    %r = affine.load %a[%i] : memref<9xi32>
    %new = arith.subi %l, %r : i32
    affine.store %new, %b[%i] : memref<9xi32>
  }
  return
}
