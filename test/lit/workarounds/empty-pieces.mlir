// Empty pieces add nothing.
// DEFINE: %{run} = --run --arg '[[1], [2]]'
// RUN: hclopt %s %{run} | FileCheck %s --match-full-lines
// RUN: hclopt %s --pipeline=cleanup %{run} | FileCheck %s --match-full-lines
// RUN: hclopt %s --pipeline=optimize %{run} | FileCheck %s --match-full-lines
// RUN: not hclopt %s -one-shot-bufferize 2>&1 | FileCheck %s --check-prefix=UPSTREAM

func.func @main(%t: tensor<2x1xi32>) -> tensor<2x2xi32> {
  %none = tensor.empty() : tensor<2x0xi32>
  %r = tensor.concat dim(1) %t, %t, %none : (tensor<2x1xi32>, tensor<2x1xi32>, tensor<2x0xi32>) -> tensor<2x2xi32>
  return %r : tensor<2x2xi32>
}

// CHECK{LITERAL}: [[1, 1], [2, 2]]
// UPSTREAM: error: {{.*}}out-of-bounds
