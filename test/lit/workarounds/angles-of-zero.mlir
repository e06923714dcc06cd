// As in C, the angle of a zero is a zero or pi.
// DEFINE: %{run} = --run 
// RUN: hclopt %s %{run} | FileCheck %s --match-full-lines
// RUN: hclopt %s --pipeline=cleanup %{run} | FileCheck %s --match-full-lines
// RUN: hclopt %s --pipeline=optimize %{run} | FileCheck %s --match-full-lines
// RUN: hclopt %s -canonicalize %{run} | FileCheck %s --check-prefix=UPSTREAM

func.func @main() -> (f32, tensor<3xf32>) {
  %zero = arith.constant -0.0 : f32
  %y = arith.constant dense<[0.0, -0.0, 1.0]> : tensor<3xf32>
  %x = arith.constant dense<[0.0, 0.0, 0.0]> : tensor<3xf32>
  %one = math.atan2 %zero, %zero : f32
  %many = math.atan2 %y, %x : tensor<3xf32>
  return %one, %many : f32, tensor<3xf32>
}

// CHECK: -3.1415927
// CHECK: [0.0, -0.0, 1.5707964]
// UPSTREAM: NaN
