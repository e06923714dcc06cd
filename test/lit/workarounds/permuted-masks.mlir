// The mask has the buffer's order, and the vector the opposite one.
// DEFINE: %{run} = --run --arg '[[[1], [2], [3]], [[4], [5], [6]]]' --arg 1
// RUN: hclopt %s %{run} | FileCheck %s --match-full-lines
// RUN: hclopt %s --pipeline=cleanup %{run} | FileCheck %s --match-full-lines
// RUN: hclopt %s --pipeline=optimize %{run} | FileCheck %s --match-full-lines
// RUN: not hclopt %s -convert-vector-to-scf=full-unroll 2>&1 | FileCheck %s --check-prefix=UPSTREAM

#turned = affine_map<(i, j, k) -> (j, i)>
!m = memref<2x3x1xi32>
func.func @main(%m: !m, %rows: index) -> (vector<3x2xi32>, !m) {
  %c0 = arith.constant 0 : index
  %c3 = arith.constant 3 : index
  %zero = arith.constant 0 : i32
  %new = arith.constant dense<[[7, 0], [8, 0], [9, 0]]> : vector<3x2xi32>
  %mask = vector.create_mask %rows, %c3 : vector<2x3xi1>
  %v = vector.transfer_read %m[%c0, %c0, %c0], %zero, %mask {permutation_map = #turned} : !m, vector<3x2xi32>
  vector.transfer_write %new, %m[%c0, %c0, %c0], %mask {permutation_map = #turned} : vector<3x2xi32>, !m
  return %v, %m : vector<3x2xi32>, !m
}

// CHECK{LITERAL}: [[1, 0], [2, 0], [3, 0]]
// CHECK{LITERAL}: [[[7], [8], [9]], [[4], [5], [6]]]
// UPSTREAM: error: 'vector.extract' op
