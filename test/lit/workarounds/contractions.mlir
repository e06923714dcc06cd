// The least product of each row and column, in a wider type, and under a mask.
// DEFINE: %{run} = --run --arg '[[1, 2], [3, 4]]' --arg '[[50, 60, 70], [1, 2, 100]]'
// RUN: hclopt %s %{run} | FileCheck %s --match-full-lines
// RUN: hclopt %s --pipeline=cleanup %{run} | FileCheck %s --match-full-lines
// RUN: hclopt %s --pipeline=optimize %{run} | FileCheck %s --match-full-lines
// RUN: hclopt %s -convert-vector-to-llvm | FileCheck %s --check-prefix=UPSTREAM

#least = {indexing_maps = [affine_map<(i, j, k) -> (i, k)>, affine_map<(i, j, k) -> (k, j)>, affine_map<(i, j, k) -> (j, i)>],
          iterator_types = ["parallel", "parallel", "reduction"], kind = #vector.kind<minsi>}
!r = vector<3x2xi32>
func.func @main(%a: vector<2x2xi8>, %b: vector<2x3xi8>) -> (!r, !r) {
  %start = arith.constant dense<200> : !r
  %all = vector.contract #least %a, %b, %start : vector<2x2xi8>, vector<2x3xi8> into !r
  %mask = vector.constant_mask [2, 2, 1] : vector<2x3x2xi1>
  %some = vector.mask %mask { vector.contract #least %a, %b, %start : vector<2x2xi8>, vector<2x3xi8> into !r }
      : vector<2x3x2xi1> -> !r
  return %all, %some : !r, !r
}

// CHECK{LITERAL}: [[2, 4], [4, 8], [70, 200]]
// CHECK{LITERAL}: [[50, 150], [60, 180], [200, 200]]
// UPSTREAM: vector.contract
