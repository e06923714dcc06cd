// RUN: hclopt %s --run --arg '[[1, -2], [3, 4]]' | FileCheck %s --match-full-lines

// CHECK: {{\[}}[2.0, 0.0], [6.0, 8.0]]
// CHECK-NEXT: [0, 1]
func.func @main(%x: tensor<2x2xf32>) -> (tensor<2x2xf32>, tensor<2xi32>) {
  %zero = "tosa.const"() <{values = dense<0.0> : tensor<1x1xf32>}> : () -> tensor<1x1xf32>
  %yes = "tosa.const"() <{values = dense<true> : tensor<i1>}> : () -> tensor<i1>
  %positive = tosa.greater %x, %zero : (tensor<2x2xf32>, tensor<1x1xf32>) -> tensor<2x2xi1>
  %relu = tosa.select %positive, %x, %zero : (tensor<2x2xi1>, tensor<2x2xf32>, tensor<1x1xf32>) -> tensor<2x2xf32>
  %r = "tosa.cond_if"(%yes, %relu) ({
  ^bb0(%a: tensor<2x2xf32>):
    %sum = tosa.add %a, %a : (tensor<2x2xf32>, tensor<2x2xf32>) -> tensor<2x2xf32>
    tosa.yield %sum : tensor<2x2xf32>
  }, {
  ^bb0(%a: tensor<2x2xf32>):
    tosa.yield %a : tensor<2x2xf32>
  }) : (tensor<i1>, tensor<2x2xf32>) -> tensor<2x2xf32>
  %best = tosa.argmax %x {axis = 1 : i32} : (tensor<2x2xf32>) -> tensor<2xi32>
  return %r, %best : tensor<2x2xf32>, tensor<2xi32>
}
