// With its step, the last dimension would have the stride of the first.
// DEFINE: %{run} = --run --arg '[[[5], [6]]]'
// RUN: hclopt %s %{run} | FileCheck %s --match-full-lines
// RUN: hclopt %s --pipeline=optimize %{run} | FileCheck %s --match-full-lines
// RUN: not hclopt %s -one-shot-bufferize='unknown-type-conversion=identity-layout-map' 2>&1 | FileCheck %s --check-prefix=UPSTREAM

func.func @main(%t: tensor<1x2x1xi64>) -> tensor<1x2xi64> {
  %row = tensor.extract_slice %t[0, 0, 0] [1, 2, 1] [1, 1, 2] : tensor<1x2x1xi64> to tensor<1x2xi64>
  return %row : tensor<1x2xi64>
}

// CHECK{LITERAL}: [[5, 6]]
// UPSTREAM: mismatch of result layout
