// RUN: hclopt %s --mlir-print-local-scope | FileCheck %s
// RUN: hclopt %s --run --arg [100,-3] --arg [100,1] | FileCheck %s --check-prefix=RESULT

!row = tensor<4xf32>
!square = tensor<2x2xf32>

// CHECK-LABEL: @respelt
func.func private @respelt(%x: f32, %t: !row, %s: !square) {
  // CHECK-NEXT: linalg.fill ins(%arg0 : f32) outs(%arg1 : tensor<4xf32>)
  %0 = linalg.fill(%x, %t) : f32, !row -> !row
  // CHECK-NEXT: linalg.elementwise kind=#linalg.elementwise_kind<log> ins(%arg1 :
  %1 = linalg.elemwise_unary {fun = #linalg.unary_fn<log>} ins(%t : !row) outs(%t : !row) -> !row
  // CHECK-NEXT: linalg.matmul indexing_maps = [{{.*}} -> (d0, d2)>, {{.*}} -> (d1, d2)>, {{.*}} -> (d0, d1)>]
  %2 = linalg.matmul_transpose_b ins(%s, %s : !square, !square) outs(%s : !square) -> !square
  // CHECK-NEXT: linalg.map
  // CHECK-NEXT: (%in: f32, %init: f32)
  %3 = linalg.map ins(%t : !row) outs(%t : !row) (%element: f32) { linalg.yield %x : f32 }
  return
}

// The inputs were converted to the output's type first, which only a linalg.generic can say today.
// RESULT:      [200, -2]
// RESULT-NEXT: [200, 254]
// RESULT-NEXT: [10000.0, -3.0]
func.func @main(%a: tensor<2xi8>, %b: tensor<2xi8>) -> (tensor<2xi32>, tensor<2xi32>, tensor<2xf32>) {
  %words = tensor.empty() : tensor<2xi32>
  %reals = tensor.empty() : tensor<2xf32>
  %0 = linalg.elemwise_binary ins(%a, %b : tensor<2xi8>, tensor<2xi8>) outs(%words : tensor<2xi32>) -> tensor<2xi32>
  %1 = linalg.elemwise_binary {cast = #linalg.type_fn<cast_unsigned>}
      ins(%a, %b : tensor<2xi8>, tensor<2xi8>) outs(%words : tensor<2xi32>) -> tensor<2xi32>
  %2 = linalg.elemwise_binary {fun = #linalg.binary_fn<mul>}
      ins(%a, %b : tensor<2xi8>, tensor<2xi8>) outs(%reals : tensor<2xf32>) -> tensor<2xf32>
  return %0, %1, %2 : tensor<2xi32>, tensor<2xi32>, tensor<2xf32>
}

// So was the value of a fill.
// CHECK-LABEL: @fills
func.func private @fills(%x: i8, %t: !row) {
  // CHECK-NEXT: %[[REAL:.*]] = arith.sitofp %arg0 : i8 to f32
  // CHECK-NEXT: linalg.fill ins(%[[REAL]] : f32)
  %0 = linalg.fill ins(%x : i8) outs(%t : !row) -> !row
  // CHECK-NEXT: linalg.generic
  // CHECK:      arith.sitofp
  %1 = "linalg.fill"(%x, %t) <{operandSegmentSizes = array<i32: 1, 1>}> ({
  ^element(%given: i8, %old: f32):
    %real = arith.sitofp %given : i8 to f32
    linalg.yield %real : f32
  }) : (i8, !row) -> !row
  return
}
