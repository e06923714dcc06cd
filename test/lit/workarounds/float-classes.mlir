// Zero, a denormal, infinity and NaN are not normal.
// DEFINE: %{run} = --run --arg '[[0, 1e-40, -1], [-Infinity, Infinity, NaN]]' --arg 65504
// RUN: hclopt %s %{run} | FileCheck %s --match-full-lines
// RUN: hclopt %s --pipeline=cleanup %{run} | FileCheck %s --match-full-lines
// RUN: hclopt %s --pipeline=optimize %{run} | FileCheck %s --match-full-lines
// RUN: not hclopt %s -convert-math-to-libm 2>&1 | FileCheck %s --check-prefix=UPSTREAM

!v = vector<2x3xf32>
func.func @main(%v: !v, %x: f16) -> (vector<2x3xi1>, vector<2x3xi1>, i1) {
  %infinite = math.isinf %v : !v
  %normal = math.isnormal %v : !v
  %large = math.isinf %x : f16
  return %infinite, %normal, %large : vector<2x3xi1>, vector<2x3xi1>, i1
}

// CHECK{LITERAL}: [[0, 0, 0], [1, 1, 0]]
// CHECK{LITERAL}: [[0, 0, 1], [0, 0, 0]]
// CHECK: 0
// UPSTREAM: error: failed to legalize operation 'math.isinf'
