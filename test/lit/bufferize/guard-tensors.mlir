// A constant that a function returns is copied before its caller writes to it.
// RUN: hclopt %s -guard-tensors -one-shot-bufferize='bufferize-function-boundaries function-boundary-type-conversion=identity-layout-map' -drop-tensor-guards | FileCheck %s
// DEFINE: %{run} = --run --arg '[10, 20]' | FileCheck %s --check-prefix=RESULT --match-full-lines
// RUN: hclopt %s %{run}
// RUN: hclopt %s -guard-tensors -one-shot-bufferize='bufferize-function-boundaries function-boundary-type-conversion=identity-layout-map' -drop-tensor-guards %{run}

!t = tensor<2xi32>
// CHECK: memref.copy
func.func private @bias() -> !t {
  %w = arith.constant dense<[1, 2]> : !t
  return %w : !t
}
func.func @main(%x: !t) -> !t {
  %w = call @bias() : () -> !t
  %sum = linalg.add ins(%w, %x : !t, !t) outs(%w : !t) -> !t
  return %sum : !t
}

// RESULT: [11, 22]
