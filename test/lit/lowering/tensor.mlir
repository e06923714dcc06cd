// RUN: hclopt %s --run --arg '[1, 2, 3]' --arg '[2, 4]' | FileCheck %s --match-full-lines

// CHECK: {{\[}}[-1, 1, 2, 3], [-1, 1, 2, 3]]
// CHECK-NEXT: [1, 3]
// CHECK-NEXT: [1, 4, 9]
// CHECK-NEXT: 3
func.func @main(%t: tensor<?xi32>, %shape: tensor<2xindex>) -> (tensor<?x?xi32>, tensor<2xi32>, tensor<?xi32>, index) {
  %c0 = arith.constant 0 : index
  %fill = arith.constant -1 : i32
  %padded = tensor.pad %t low[1] high[0] {
  ^bb0(%i: index):
    tensor.yield %fill : i32
  } : tensor<?xi32> to tensor<?xi32>
  %twice = tensor.concat dim(0) %padded, %padded : (tensor<?xi32>, tensor<?xi32>) -> tensor<?xi32>
  %grid = tensor.reshape %twice(%shape) : (tensor<?xi32>, tensor<2xindex>) -> tensor<?x?xi32>
  %ends = tensor.extract_slice %t[0] [2] [2] : tensor<?xi32> to tensor<2xi32>
  %n = tensor.dim %t, %c0 : tensor<?xi32>
  %room = tensor.empty(%n) : tensor<?xi32>
  %squares = scf.forall (%i) in (%n) shared_outs(%out = %room) -> tensor<?xi32> {
    %one = tensor.extract_slice %t[%i] [1] [1] : tensor<?xi32> to tensor<1xi32>
    %square = arith.muli %one, %one : tensor<1xi32>
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %square into %out[%i] [1] [1] : tensor<1xi32> into tensor<?xi32>
    }
  }
  %extents = shape.shape_of %t : tensor<?xi32> -> tensor<1xindex>
  %count = shape.num_elements %extents : tensor<1xindex> -> index
  return %grid, %ends, %squares, %count : tensor<?x?xi32>, tensor<2xi32>, tensor<?xi32>, index
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    transform.yield
  }
}
