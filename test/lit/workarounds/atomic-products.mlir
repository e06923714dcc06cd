// Each gives the old value, and leaves the product.
// DEFINE: %{run} = --run --arg '[1.5]' --arg '[-3]'
// RUN: hclopt %s %{run} | FileCheck %s --match-full-lines
// RUN: hclopt %s --pipeline=cleanup %{run} | FileCheck %s --match-full-lines
// RUN: hclopt %s --pipeline=optimize %{run} | FileCheck %s --match-full-lines
// RUN: hclopt %s -finalize-memref-to-llvm | FileCheck %s --check-prefix=UPSTREAM

func.func @main(%x: memref<1xf32>, %n: memref<1xi32>) -> (f32, i32, memref<1xf32>, memref<1xi32>) {
  %c0 = arith.constant 0 : index
  %real = arith.constant 3.0 : f32
  %whole = arith.constant 5 : i32
  %a = memref.atomic_rmw mulf %real, %x[%c0] : (f32, memref<1xf32>) -> f32
  %b = memref.atomic_rmw muli %whole, %n[%c0] : (i32, memref<1xi32>) -> i32
  return %a, %b, %x, %n : f32, i32, memref<1xf32>, memref<1xi32>
}

// CHECK: 1.5
// CHECK: -3
// CHECK: [4.5]
// CHECK: [-15]
// UPSTREAM: memref.atomic_rmw mulf
