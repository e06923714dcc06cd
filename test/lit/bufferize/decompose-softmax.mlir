// The largest element is subtracted first, so that large inputs do not overflow.
// RUN: hclopt %s -decompose-softmax | FileCheck %s
// DEFINE: %{run} = --run --arg '[1000, 1000]' | FileCheck %s --check-prefix=RESULT --match-full-lines
// RUN: hclopt %s %{run}
// RUN: hclopt %s -decompose-softmax %{run}

func.func @main(%x: tensor<2xf32>) -> tensor<2xf32> {
  %empty = tensor.empty() : tensor<2xf32>
  // CHECK: arith.max
  // CHECK: math.exp
  // CHECK: arith.divf
  %y = linalg.softmax dimension(0) ins(%x : tensor<2xf32>) outs(%empty : tensor<2xf32>) -> tensor<2xf32>
  return %y : tensor<2xf32>
}

// RESULT: [0.5, 0.5]
