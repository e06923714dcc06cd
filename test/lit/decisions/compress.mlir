// The lanes that pass the test are stored side by side, and counted.
// RUN: hclopt %s -optimize-loops='trees decisions="compress(i0, 4)"' --check-each -o %t 2>&1 | FileCheck %s
// RUN: FileCheck %s --check-prefix=PACKED < %t
// RUN: sed 's/constant 1 /constant 2 /' %s | not hclopt - -optimize-loops='decisions="compress(i0, 4)"' 2>&1 | FileCheck %s --check-prefix=ILLEGAL

// CHECK-LABEL: and written as
// CHECK: for i0 in 0 .. 8 step 4 lanes 4
// CHECK: fold scalar
// CHECK: --check-each compared 1 function
// PACKED: vector.compressstore
// ILLEGAL: cannot apply {{.*}}: each iteration needs the result
func.func @main(%a: memref<11xi32>, %list: memref<11xi32>, %limit: i32) -> index {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %length = affine.for %i = 0 to 11 iter_args(%count = %zero) -> index {
    %x = affine.load %a[%i] : memref<11xi32>
    %is_wanted = arith.cmpi slt, %x, %limit : i32
    %next = scf.if %is_wanted -> index {
      memref.store %x, %list[%count] : memref<11xi32>
      %more = arith.addi %count, %one : index
      scf.yield %more : index
    } else {
      scf.yield %count : index
    }
    affine.yield %next : index
  }
  return %length : index
}
