// These ops have conversions for one dimension only.
// DEFINE: %{run} = --run --arg '[[1, -2], [64, -128]]' --arg '[[1, NaN]]'
// RUN: hclopt %s %{run} | FileCheck %s --match-full-lines
// RUN: hclopt %s --pipeline=cleanup %{run} | FileCheck %s --match-full-lines
// RUN: hclopt %s --pipeline=optimize %{run} | FileCheck %s --match-full-lines
// RUN: not hclopt %s -convert-math-to-llvm -convert-arith-to-llvm 2>&1 | FileCheck %s --check-prefix=UPSTREAM

!v = vector<2x2xi8>
func.func @main(%v: !v, %x: vector<1x2xf32>) -> (!v, !v, vector<1x2xi1>) {
  %low, %high = arith.mulsi_extended %v, %v : !v
  %zeros = math.ctlz %v : !v
  %is_nan = math.isnan %x : vector<1x2xf32>
  return %high, %zeros, %is_nan : !v, !v, vector<1x2xi1>
}

// CHECK{LITERAL}: [[0, 0], [16, 64]]
// CHECK{LITERAL}: [[7, 0], [1, 0]]
// CHECK{LITERAL}: [[0, 1]]
// UPSTREAM: error:
