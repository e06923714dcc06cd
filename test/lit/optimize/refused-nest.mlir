// Beside a nest that gains, one that does not keeps its cell, its invariants and its repeated ops.
// RUN: hclopt %s -optimize-loops --check-each | FileCheck %s

// CHECK-LABEL: func.func @main(
// CHECK: call @main_loops
// CHECK: affine.for
// CHECK-NEXT: arith.muli
// CHECK-NEXT: arith.muli
// CHECK-NEXT: memref.load
// CHECK-NEXT: arith.addi
// CHECK-NEXT: memref.store
// CHECK-NEXT: func.call @note
// CHECK-NEXT: affine.yield
func.func private @note(i32)

func.func @main(%a: memref<16x32xi32>, %n: i32) -> (i32, i32) {
  affine.for %j = 0 to 32 {
    affine.for %i = 0 to 16 {
      %x = affine.load %a[%i, %j] : memref<16x32xi32>
      %y = arith.muli %x, %n : i32
      affine.store %y, %a[%i, %j] : memref<16x32xi32>
    }
  }
  %cell = memref.alloca() : memref<i32>
  memref.store %n, %cell[] : memref<i32>
  %last = affine.for %i = 0 to 3 iter_args(%unused = %n) -> i32 {
    %square = arith.muli %n, %n : i32
    %again = arith.muli %n, %n : i32
    %old = memref.load %cell[] : memref<i32>
    %new = arith.addi %old, %square : i32
    memref.store %new, %cell[] : memref<i32>
    func.call @note(%again) : (i32) -> ()
    affine.yield %old : i32
  }
  %total = memref.load %cell[] : memref<i32>
  return %total, %last : i32, i32
}
