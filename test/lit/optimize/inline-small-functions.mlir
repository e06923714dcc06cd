// The call in the loop gives way to its body. The one outside stays.
// RUN: hclopt %s -inline-small-functions | FileCheck %s
// DEFINE: %{run} = --run --arg '[-1, 2]' | FileCheck %s --check-prefix=RESULT --match-full-lines
// RUN: hclopt %s %{run}
// RUN: hclopt %s -inline-small-functions %{run}

func.func private @positive(%x: i32) -> i32 {
  %zero = arith.constant 0 : i32
  %r = arith.maxsi %x, %zero : i32
  return %r : i32
}
// CHECK-LABEL: func.func @main
func.func @main(%m: memref<2xi32>) -> i32 {
  %zero = arith.constant 0 : i32
  %sum = affine.for %i = 0 to 2 iter_args(%total = %zero) -> i32 {
    %x = affine.load %m[%i] : memref<2xi32>
    // CHECK: arith.maxsi
    %y = func.call @positive(%x) : (i32) -> i32
    %next = arith.addi %total, %y : i32
    affine.yield %next : i32
  }
  // CHECK: call @positive
  %r = call @positive(%sum) : (i32) -> i32
  return %r : i32
}

// RESULT: 2
