// Each lane sums a part. The last three elements are a vector with an idle lane.
// RUN: hclopt %s -optimize-loops='trees decisions="hold(i0) reduce(i0, 4, true)"' --check-each -o /dev/null 2>&1 | FileCheck %s
// RUN: not hclopt %s -optimize-loops='decisions="reduce(i0, 4)"' 2>&1 | FileCheck %s --check-prefix=ILLEGAL

// CHECK-LABEL: and written as
// CHECK: for i0v in 0 .. 2
// CHECK: if -lane_4 + 2 >= 0
// CHECK: fold scalar
// CHECK: --check-each compared 1 function
// ILLEGAL: cannot apply {{.*}}: each iteration needs the result
func.func @main(%a: memref<11xi32>, %b: memref<11xi32>) {
  affine.for %i = 0 to 11 {
    %l = affine.load %b[0] : memref<11xi32>
    %r = affine.load %a[%i] : memref<11xi32>
    %new = arith.subi %l, %r : i32
    affine.store %new, %b[0] : memref<11xi32>
  }
  return
}
