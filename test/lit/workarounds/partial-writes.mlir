// A diagonal and a row are written, and the other elements are the destination's.
// DEFINE: %{run} = --run --arg '[[1, 2], [3, 4]]' --arg '[8, 9]' --arg '[6, 7]'
// RUN: hclopt %s %{run} | FileCheck %s --match-full-lines
// RUN: hclopt %s --pipeline=cleanup %{run} | FileCheck %s --match-full-lines
// RUN: hclopt %s --pipeline=optimize %{run} | FileCheck %s --match-full-lines
// RUN: hclopt %s -one-shot-bufferize | FileCheck %s --check-prefix=UPSTREAM

!t = tensor<2x2xi32>
func.func @main(%t: !t, %v: tensor<2xi32>, %row: vector<2xi32>) -> (!t, !t, !t) {
  %c0 = arith.constant 0 : index
  %diagonal = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i, i)>], iterator_types = ["parallel"]}
      ins(%v : tensor<2xi32>) outs(%t : !t) {
  ^element(%x: i32, %old: i32):
    linalg.yield %x : i32
  } -> !t
  %first = vector.transfer_write %row, %t[%c0, %c0] : vector<2xi32>, !t
  return %diagonal, %first, %t : !t, !t, !t
}

// CHECK{LITERAL}: [[8, 2], [3, 9]]
// CHECK{LITERAL}: [[6, 7], [3, 4]]
// CHECK{LITERAL}: [[1, 2], [3, 4]]
// UPSTREAM: memref.alloc
// UPSTREAM-NOT: memref.copy
