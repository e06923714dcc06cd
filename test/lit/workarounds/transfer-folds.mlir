// A masked write keeps the rest of its destination, and a column crosses the row that was written before it.
// DEFINE: %{run} = --run --arg '[[1, 2], [3, 4]]' --arg '[5, 6]' --arg '[7, 8]'
// RUN: hclopt %s %{run} | FileCheck %s --match-full-lines
// RUN: hclopt %s --pipeline=cleanup %{run} | FileCheck %s --match-full-lines
// RUN: hclopt %s --pipeline=optimize %{run} | FileCheck %s --match-full-lines
// RUN: hclopt %s -canonicalize %{run} | FileCheck %s --check-prefix=UPSTREAM --match-full-lines

!t = tensor<2x2xi32>
func.func @main(%t: !t, %row: vector<2xi32>, %column: vector<2xi32>) -> (!t, vector<2xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %pad = arith.constant 0 : i32
  %nines = arith.constant dense<9> : !t
  %mask = vector.constant_mask [1, 2] : vector<2x2xi1>
  %all = vector.transfer_read %t[%c0, %c0], %pad {in_bounds = [true, true]} : !t, vector<2x2xi32>
  %half = vector.transfer_write %all, %nines[%c0, %c0], %mask {in_bounds = [true, true]} : vector<2x2xi32>, !t
  %a = vector.transfer_write %row, %t[%c1, %c0] {in_bounds = [true]} : vector<2xi32>, !t
  %b = vector.transfer_write %column, %a[%c0, %c0] {in_bounds = [true], permutation_map = affine_map<(i, j) -> (i)>}
      : vector<2xi32>, !t
  %crossed = vector.transfer_read %b[%c1, %c0], %pad {in_bounds = [true]} : !t, vector<2xi32>
  return %half, %crossed : !t, vector<2xi32>
}

// CHECK{LITERAL}: [[1, 2], [9, 9]]
// CHECK: [8, 6]
// UPSTREAM{LITERAL}: [[1, 2], [3, 4]]
// UPSTREAM: [5, 6]
