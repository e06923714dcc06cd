// Each lane runs the inner loop until its own test fails, and has a copy of the local array.
// RUN: hclopt %s -optimize-loops='trees decisions="vectorize(i0, [4], 0, 0, 4, true)"' --check-each -o /dev/null 2>&1 | FileCheck %s

// CHECK-LABEL: and written as
// CHECK: step 4 lanes 4
// CHECK-NEXT: with lanes0: memref<2x4xi32>
// CHECK: leave unless
// CHECK: --check-each compared 1 function
func.func @main(%numbers: memref<10xi8>, %odd_digits: memref<10xi32>) {
  %counts = memref.alloca() : memref<2xi32>
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %two = arith.constant 2 : i32
  %ten = arith.constant 10 : i32
  affine.for %i = 0 to 10 {
    affine.for %parity = 0 to 2 {
      affine.store %zero, %counts[%parity] : memref<2xi32>
    }
    %byte = affine.load %numbers[%i] : memref<10xi8>
    %number = arith.extui %byte : i8 to i32
    scf.while (%rest = %number) : (i32) -> i32 {
      %has_digits = arith.cmpi ne, %rest, %zero : i32
      scf.condition(%has_digits) %rest : i32
    } do {
    ^bb0(%rest: i32):
      %bit = arith.remui %rest, %two : i32
      %parity = arith.index_cast %bit : i32 to index
      %count = memref.load %counts[%parity] : memref<2xi32>
      %more = arith.addi %count, %one : i32
      memref.store %more, %counts[%parity] : memref<2xi32>
      %shorter = arith.divui %rest, %ten : i32
      scf.yield %shorter : i32
    }
    %odd = affine.load %counts[1] : memref<2xi32>
    affine.store %odd, %odd_digits[%i] : memref<10xi32>
  }
  return
}
