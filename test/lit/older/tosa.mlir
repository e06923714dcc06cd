// What older TOSA held in attributes becomes operands. Each function is run, to show that the meaning is kept.
// DEFINE: %{run} = hclopt %s --run --entry
// RUN: %{run} shapes --arg [1,-2,3,9] | FileCheck %s --check-prefix=SHAPES
// RUN: %{run} zero_points --arg [[[5]]] | FileCheck %s --check-prefix=ZERO
// RUN: %{run} rescale --arg [1,2,30] | FileCheck %s --check-prefix=RESCALE
// RUN: %{run} nan_mode --arg [NaN,2] --arg [1,NaN] | FileCheck %s --check-prefix=NAN
// RUN: %{run} ranks --arg [[1,2],[3,4]] --arg [10,20] | FileCheck %s --check-prefix=RANKS
// RUN: %{run} stride --arg [[[[1],[2],[3],[4]]]] | FileCheck %s --check-prefix=STRIDE
// RUN: %{run} dense_layer --arg [[1,2]] | FileCheck %s --check-prefix=DENSE

// SHAPES{LITERAL}: [[0.0, -1.0, -3.0], [0.0, 0.0, -6.0]]
func.func @shapes(%x: tensor<4xf32>) -> tensor<2x3xf32> {
  %0 = "tosa.clamp"(%x) {min_fp = 0.0 : f32, max_fp = 6.0 : f32, min_int = 0, max_int = 6} : (tensor<4xf32>) -> tensor<4xf32>
  %1 = "tosa.sub"(%0, %0) : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  %2 = "tosa.sub"(%1, %0) : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  %3 = tosa.reshape %2 {new_shape = array<i64: 2, 2>} : (tensor<4xf32>) -> tensor<2x2xf32>
  %order = "tosa.const"() {value = dense<[1, 0]> : tensor<2xi32>} : () -> tensor<2xi32>
  %4 = "tosa.transpose"(%3, %order) : (tensor<2x2xf32>, tensor<2xi32>) -> tensor<2x2xf32>
  %border = "tosa.const"() {value = dense<[[0, 0], [1, 0]]> : tensor<2x2xi32>} : () -> tensor<2x2xi32>
  %5 = "tosa.pad"(%4, %border) : (tensor<2x2xf32>, tensor<2x2xi32>) -> tensor<2x3xf32>
  return %5 : tensor<2x3xf32>
}

// (5 - 1) * (5 - 2), in the spellings of LLVM 20 and 14, then 3 - (5 - 1).
// ZERO-COUNT-2: {{\[\[\[}}12]]]
// ZERO{LITERAL}: [[[-1]]]
!byte = tensor<1x1x1xi8>
!word = tensor<1x1x1xi32>
func.func @zero_points(%a: !byte) -> (!word, !word, !byte) {
  %0 = tosa.matmul %a, %a {a_zp = 1 : i32, b_zp = 2 : i32} : (!byte, !byte) -> !word
  %1 = "tosa.matmul"(%a, %a) {quantization_info = {a_zp = 1 : i32, b_zp = 2 : i32}} : (!byte, !byte) -> !word
  %2 = tosa.negate %a {quantization_info = #tosa.unary_quant<input_zp = 1, output_zp = 3>} : (!byte) -> !byte
  return %0, %1, %2 : !word, !word, !byte
}

// (x - 2) * 4
// RESCALE: [-4, 0, 112]
func.func @rescale(%x: tensor<3xi8>) -> tensor<3xi32> {
  %0 = tosa.rescale %x {
    input_zp = 2 : i32, output_zp = 0 : i32, multiplier = array<i32: 1073741824>, shift = array<i8: 28>,
    scale32 = true, double_round = false, per_channel = false
  } : (tensor<3xi8>) -> tensor<3xi32>
  return %0 : tensor<3xi32>
}

// MLIR itself would take this string, and then use the default mode.
// NAN: [1.0, 2.0]
func.func @nan_mode(%a: tensor<2xf32>, %b: tensor<2xf32>) -> tensor<2xf32> {
  %0 = tosa.maximum %a, %b {nan_mode = "IGNORE"} : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
  return %0 : tensor<2xf32>
}

// An operand of lower rank was aligned at the last axis.
// RANKS{LITERAL}: [[10.0, 40.0], [30.0, 80.0]]
func.func @ranks(%x: tensor<2x2xf32>, %row: tensor<2xf32>) -> tensor<2x2xf32> {
  %0 = "tosa.mul"(%x, %row) {shift = 0 : i32} : (tensor<2x2xf32>, tensor<2xf32>) -> tensor<2x2xf32>
  return %0 : tensor<2x2xf32>
}

// The last window did not have to end at the border.
// STRIDE{LITERAL}: [[[[3.0], [9.0]]]]
func.func @stride(%x: tensor<1x1x4x1xf32>) -> tensor<1x1x2x1xf32> {
  %weights = "tosa.const"() {value = dense<1.0> : tensor<1x1x3x1xf32>} : () -> tensor<1x1x3x1xf32>
  %bias = "tosa.const"() {value = dense<0.0> : tensor<1xf32>} : () -> tensor<1xf32>
  %0 = "tosa.conv2d"(%x, %weights, %bias) {dilation = [1, 1], pad = [0, 0, 1, 1], stride = [1, 2]}
      : (tensor<1x1x4x1xf32>, tensor<1x1x3x1xf32>, tensor<1xf32>) -> tensor<1x1x2x1xf32>
  return %0 : tensor<1x1x2x1xf32>
}

// DENSE{LITERAL}: [[121.0, 243.0]]
func.func @dense_layer(%x: tensor<1x2xf32>) -> tensor<1x2xf32> {
  %weights = "tosa.const"() {value = dense<[[1.0, 10.0], [3.0, 20.0]]> : tensor<2x2xf32>} : () -> tensor<2x2xf32>
  %bias = "tosa.const"() {value = dense<[100.0, 200.0]> : tensor<2xf32>} : () -> tensor<2xf32>
  %0 = "tosa.fully_connected"(%x, %weights, %bias) : (tensor<1x2xf32>, tensor<2x2xf32>, tensor<2xf32>) -> tensor<1x2xf32>
  return %0 : tensor<1x2xf32>
}
