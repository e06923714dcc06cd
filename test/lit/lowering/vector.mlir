// RUN: hclopt %s --run --arg '[[1, 2, 3], [4, 5, 6]]' --arg 2 | FileCheck %s --match-full-lines

!v = vector<2x3xi32>

// CHECK: {{\[}}[1, 3, 6], [4, 9, 15]]
// CHECK-NEXT: [3, 9]
// CHECK-NEXT: {{\[}}[1, 4], [2, 5], [3, 6]]
// CHECK-NEXT: [5, 5, 5, 5]
func.func @main(%t: tensor<2x3xi32>, %live: index) -> (!v, vector<2xi32>, vector<3x2xi32>, vector<4xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %pad = arith.constant 0 : i32
  %zeros = arith.constant dense<0> : vector<2xi32>
  %v = vector.transfer_read %t[%c0, %c0], %pad : tensor<2x3xi32>, !v
  %running, %last = vector.scan <add>, %v, %zeros {inclusive = true, reduction_dim = 1} : !v, vector<2xi32>
  %mask = vector.create_mask %live, %live : vector<2x3xi1>
  %sums = vector.mask %mask { vector.multi_reduction <add>, %v, %zeros [1] : !v to vector<2xi32> }
    : vector<2x3xi1> -> vector<2xi32>
  %turned = vector.transfer_read %t[%c0, %c0], %pad {permutation_map = affine_map<(i, j) -> (j, i)>}
    : tensor<2x3xi32>, vector<3x2xi32>
  %spread = vector.transfer_read %t[%c1, %c1], %pad {permutation_map = affine_map<(i, j) -> (0)>, in_bounds = [true]}
    : tensor<2x3xi32>, vector<4xi32>
  return %running, %sums, %turned, %spread : !v, vector<2xi32>, vector<3x2xi32>, vector<4xi32>
}
