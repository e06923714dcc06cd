// Infinity times zero is no number, -0 + 0 is 0, a product of bytes has 32 bits, and a half is true.
// DEFINE: %{run} = --run --arg '[Infinity, -0.0]'
// RUN: hclopt %s %{run} | FileCheck %s --match-full-lines
// RUN: hclopt %s --pipeline=cleanup %{run} | FileCheck %s --match-full-lines
// RUN: hclopt %s --pipeline=optimize %{run} | FileCheck %s --match-full-lines
// RUN: hclopt %s -canonicalize %{run} | FileCheck %s --check-prefix=UPSTREAM --match-full-lines

!f = tensor<2xf32>
func.func @main(%x: !f) -> (!f, !f, tensor<2xi32>, tensor<2xi1>) {
  %zero = "tosa.const"() {values = dense<0.0> : !f} : () -> !f
  %half = "tosa.const"() {values = dense<0.5> : !f} : () -> !f
  %byte = "tosa.const"() {values = dense<20> : tensor<2xi8>} : () -> tensor<2xi8>
  %shift = "tosa.const"() {values = dense<0> : tensor<1xi8>} : () -> tensor<1xi8>
  %product = tosa.mul %x, %zero, %shift : (!f, !f, tensor<1xi8>) -> !f
  %sum = tosa.add %x, %zero : (!f, !f) -> !f
  %square = tosa.mul %byte, %byte, %shift : (tensor<2xi8>, tensor<2xi8>, tensor<1xi8>) -> tensor<2xi32>
  %truth = tosa.cast %half : (!f) -> tensor<2xi1>
  return %product, %sum, %square, %truth : !f, !f, tensor<2xi32>, tensor<2xi1>
}

// CHECK: [NaN, -0.0]
// CHECK: [Infinity, 0.0]
// CHECK: [400, 400]
// CHECK: [1, 1]
// UPSTREAM: [0.0, 0.0]
// UPSTREAM: [Infinity, -0.0]
// UPSTREAM: [144, 144]
// UPSTREAM: [0, 0]
