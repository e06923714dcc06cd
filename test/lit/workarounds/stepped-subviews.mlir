// The dimension that stays has a step, and one that goes has the same extent.
// DEFINE: %{run} = --run --arg '[[1, 2], [3, 4]]'
// RUN: hclopt %s %{run} | FileCheck %s --match-full-lines
// RUN: hclopt %s --pipeline=cleanup %{run} | FileCheck %s --match-full-lines
// RUN: hclopt %s --pipeline=optimize %{run} | FileCheck %s --match-full-lines
// RUN: not hclopt %s -expand-strided-metadata 2>&1 | FileCheck %s --check-prefix=UPSTREAM

func.func @main(%m: memref<2x2xi32>) -> i32 {
  %c0 = arith.constant 0 : index
  %view = memref.subview %m[1, 1] [1, 1] [3, 1] : memref<2x2xi32> to memref<1xi32, strided<[6], offset: 3>>
  %x = memref.load %view[%c0] : memref<1xi32, strided<[6], offset: 3>>
  return %x : i32
}

// CHECK: 4
// UPSTREAM: unable to find unused dims
