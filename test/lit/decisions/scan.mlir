// A running total, here handed on through memory, becomes a scan across the lanes. One of reals would be reordered.
// RUN: hclopt %s -optimize-loops='trees decisions="scan(i0, 4)"' --check-each -o /dev/null 2>&1 | FileCheck %s
// RUN: sed 's/i32/f32/g; s/addi/addf/' %s | not hclopt - -optimize-loops='decisions="scan(i0, 4)"' 2>&1 | FileCheck %s --check-prefix=ILLEGAL

// CHECK-LABEL: and written as
// CHECK: for i0 in 1 .. 9 step 4 lanes 4
// CHECK-NEXT: scan(m1[i0], arith.addi)
// CHECK: --check-each compared 1 function
// ILLEGAL: cannot apply {{.*}}: that would reorder its accumulation of reals
func.func @main(%a: memref<11xi32>, %totals: memref<11xi32>) {
  affine.for %i = 1 to 11 {
    %before = affine.load %totals[%i - 1] : memref<11xi32>
    %x = affine.load %a[%i] : memref<11xi32>
    %total = arith.addi %before, %x : i32
    affine.store %total, %totals[%i] : memref<11xi32>
  }
  return
}
