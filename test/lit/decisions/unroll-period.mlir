// With two iterations in one, the halved index is a plain one.
// RUN: hclopt %s -optimize-loops='trees decisions="unroll_period(i0, 2) vectorize(i0, [4])"' --check-each -o /dev/null 2>&1 | FileCheck %s
// RUN: not hclopt %s -optimize-loops='decisions="unroll_period(i0, 1)"' 2>&1 | FileCheck %s --check-prefix=ILLEGAL

// CHECK-LABEL: and written as
// CHECK: for i0 in 0 .. 4 step 4 lanes 4
// CHECK-NEXT: m1[2 * i0] = m0[i0]
// CHECK-NEXT: m1[2 * i0 + 1] = m0[i0]
// CHECK: --check-each compared 1 function
// ILLEGAL: cannot apply {{.*}}: it is no innermost loop, or no period
func.func @main(%small: memref<6xi32>, %large: memref<11xi32>) {
  affine.for %i = 0 to 11 {
    %x = affine.load %small[%i floordiv 2] : memref<6xi32>
    affine.store %x, %large[%i] : memref<11xi32>
  }
  return
}
