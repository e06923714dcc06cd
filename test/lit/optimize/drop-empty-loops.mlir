// From 9 to 4 there is no iteration. Upstream would simplify the inner bound until nothing is left of it, and abort.
// RUN: hclopt %s -drop-empty-loops -canonicalize | FileCheck %s
// DEFINE: %{run} = --run --arg 7 | FileCheck %s --check-prefix=RESULT --match-full-lines
// RUN: hclopt %s %{run}
// RUN: hclopt %s -drop-empty-loops -canonicalize %{run}

// CHECK-NOT: affine.for
// CHECK: return %arg0
func.func @main(%x: index) -> index {
  %last = affine.for %i = 9 to 4 iter_args(%outer = %x) -> index {
    %r = affine.for %j = max affine_map<(i) -> (i - 3, i - 5, 3)>(%i) to 21 iter_args(%inner = %outer) -> index {
      %next = arith.addi %inner, %j : index
      affine.yield %next : index
    }
    affine.yield %r : index
  }
  return %last : index
}

// RESULT: 7
