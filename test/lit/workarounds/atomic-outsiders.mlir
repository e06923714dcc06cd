// The product is zero whatever the element was, and folds to a constant outside the loop.
// DEFINE: %{run} = --run --arg '[-3, 4]'
// RUN: hclopt %s %{run} | FileCheck %s --match-full-lines
// RUN: hclopt %s --pipeline=optimize %{run} | FileCheck %s --match-full-lines
// RUN: hclopt %s -finalize-memref-to-llvm 2>&1 | FileCheck %s --check-prefix=UPSTREAM

func.func @main(%n: memref<2xi32>) -> (i32, i32, memref<2xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0 : i32
  %a = memref.atomic_rmw muli %zero, %n[%c0] : (i32, memref<2xi32>) -> i32
  %b = memref.generic_atomic_rmw %n[%c1] : memref<2xi32> {
  ^bb0(%old: i32):
    memref.atomic_yield %a : i32
  }
  return %a, %b, %n : i32, i32, memref<2xi32>
}

// CHECK: -3
// CHECK: 4
// CHECK: [0, -3]
// UPSTREAM: result not defined in region
