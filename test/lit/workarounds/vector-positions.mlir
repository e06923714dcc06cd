// Positions that are computed, in any dimension.
// DEFINE: %{run} = --run --arg '[[1, 2], [3, 4], [5, 6]]' --arg 2 --arg 1
// RUN: hclopt %s %{run} | FileCheck %s --match-full-lines
// RUN: hclopt %s --pipeline=cleanup %{run} | FileCheck %s --match-full-lines
// RUN: hclopt %s --pipeline=optimize %{run} | FileCheck %s --match-full-lines
// RUN: not hclopt %s -convert-vector-to-llvm 2>&1 | FileCheck %s --check-prefix=UPSTREAM

!v = vector<3x2xi32>
func.func @main(%v: !v, %i: index, %j: index) -> (i32, !v, !v) {
  %x = vector.extract %v[%i, %j] : i32 from !v
  %row = vector.extract %v[%j] : vector<2xi32> from !v
  %with_row = vector.insert %row, %v[%i] : vector<2xi32> into !v
  %with_x = vector.insert %x, %v[%j, 0] : i32 into !v
  return %x, %with_row, %with_x : i32, !v, !v
}

// CHECK: 6
// CHECK{LITERAL}: [[1, 2], [3, 4], [3, 4]]
// CHECK{LITERAL}: [[1, 2], [6, 4], [5, 6]]
// UPSTREAM: error: crashed
