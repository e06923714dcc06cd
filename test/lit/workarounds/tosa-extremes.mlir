// The least of infinities is infinite, as is the greatest of their opposites. The program's own fill stays finite.
// DEFINE: %{run} = --run --arg '[[[[Infinity], [Infinity]]]]'
// RUN: hclopt %s %{run} | FileCheck %s --match-full-lines
// RUN: hclopt %s --pipeline=cleanup %{run} | FileCheck %s --match-full-lines
// RUN: hclopt %s --pipeline=optimize %{run} | FileCheck %s --match-full-lines
// RUN: hclopt %s -tosa-to-linalg-named -tosa-to-linalg %{run} | FileCheck %s --check-prefix=UPSTREAM --match-full-lines

!t = tensor<1x1x2x1xf32>
!one = tensor<1x1x1x1xf32>
func.func @main(%x: !t) -> (!one, !one, tensor<1xf32>) {
  %least = tosa.reduce_min %x {axis = 2 : i32} : (!t) -> !one
  %opposite = arith.negf %x : !t
  %greatest = tosa.max_pool2d %opposite {kernel = array<i64: 1, 3>, stride = array<i64: 1, 1>, pad = array<i64: 0, 0, 1, 0>}
      : (!t) -> !one
  %largest = arith.constant 3.40282347E+38 : f32
  %room = tensor.empty() : tensor<1xf32>
  %own = linalg.fill ins(%largest : f32) outs(%room : tensor<1xf32>) -> tensor<1xf32>
  return %least, %greatest, %own : !one, !one, tensor<1xf32>
}

// CHECK{LITERAL}: [[[[Infinity]]]]
// CHECK{LITERAL}: [[[[-Infinity]]]]
// CHECK: [3.4028235e+38]
// UPSTREAM{LITERAL}: [[[[3.4028235e+38]]]]
// UPSTREAM{LITERAL}: [[[[-3.4028235e+38]]]]
