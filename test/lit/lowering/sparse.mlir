// RUN: hclopt %s --run --arg '[[0, 2], [3, 0]]' | FileCheck %s --match-full-lines

!dense = tensor<2x2xf64>
!sparse = tensor<2x2xf64, #sparse_tensor.encoding<{map = (i, j) -> (i : dense, j : compressed)}>>

// CHECK: {{\[}}[6.0, 0.0], [0.0, 6.0]]
// CHECK-NEXT: 2
func.func @main(%a: !dense) -> (!dense, index) {
  %s = sparse_tensor.convert %a : !dense to !sparse
  %room = tensor.empty() : !sparse
  %square = linalg.matmul ins(%s, %s : !sparse, !sparse) outs(%room : !sparse) -> !sparse
  %entries = sparse_tensor.number_of_entries %square : !sparse
  %result = sparse_tensor.convert %square : !sparse to !dense
  return %result, %entries : !dense, index
}
