// The product leaves the loop. The division stays, because the loop may not run and the divisor may be zero.
// RUN: hclopt %s -hoist-invariants | FileCheck %s
// DEFINE: %{run} = --run --arg 0 --arg 0 | FileCheck %s --check-prefix=RESULT --match-full-lines
// RUN: hclopt %s %{run}
// RUN: hclopt %s -hoist-invariants %{run}

func.func @main(%n: index, %x: index) -> index {
  // CHECK: arith.muli
  // CHECK: affine.for
  // CHECK: arith.divui
  %last = affine.for %i = 0 to %n iter_args(%so_far = %x) -> index {
    %square = arith.muli %x, %x : index
    %quotient = arith.divui %square, %n : index
    %next = arith.addi %so_far, %quotient : index
    affine.yield %next : index
  }
  return %last : index
}

// RESULT: 0
