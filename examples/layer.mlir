// A dense layer as torch-mlir exports one: transposed weights, a product, then a bias.
!x = tensor<1x2xf32>
!w = tensor<2x2xf32>
func.func @main(%x: !x) -> !x {
  %stored = arith.constant dense<[[1.0, 2.0], [3.0, 4.0]]> : !w
  %bias = arith.constant dense<[[0.5, -0.5]]> : !x
  %zeros = arith.constant dense<0.0> : !x
  %empty = tensor.empty() : !w
  %weights = linalg.transpose ins(%stored : !w) outs(%empty : !w) permutation = [1, 0]
  %product = linalg.matmul ins(%x, %weights : !x, !w) outs(%zeros : !x) -> !x
  %sum = linalg.add ins(%product, %bias : !x, !x) outs(%zeros : !x) -> !x
  return %sum : !x
}
