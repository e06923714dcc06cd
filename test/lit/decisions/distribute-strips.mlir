// Each row's sum and its scaling get loops of their own, four rows at a time. The sums wait in a scratch buffer.
// RUN: hclopt %s -optimize-loops='trees decisions="distribute_strips(i0, 4)"' --check-each -o /dev/null 2>&1 | FileCheck %s
// RUN: not hclopt %s -optimize-loops='decisions="distribute_strips(i1, 4)"' 2>&1 | FileCheck %s --check-prefix=ILLEGAL

// CHECK-LABEL: and written as
// CHECK: for i0w in 0 .. 8 step 4
// CHECK-NEXT: with scratch{{[0-9]}}: memref<4xi32>
// CHECK-COUNT-2: for i0 in i0w .. i0w + 4
// CHECK: for i0 in 8 .. 9
// CHECK: --check-each compared 1 function
// ILLEGAL: cannot apply {{.*}}: its inner loops cannot be parted
func.func @main(%a: memref<9x6xi32>) {
  %zero = arith.constant 0 : i32
  affine.for %i = 0 to 9 {
    %total = affine.for %j = 0 to 6 iter_args(%sum = %zero) -> i32 {
      %x = affine.load %a[%i, %j] : memref<9x6xi32>
      %next = arith.addi %sum, %x : i32
      affine.yield %next : i32
    }
    affine.for %j = 0 to 6 {
      %x = affine.load %a[%i, %j] : memref<9x6xi32>
      %scaled = arith.muli %x, %total : i32
      affine.store %scaled, %a[%i, %j] : memref<9x6xi32>
    }
  }
  return
}
