// A gather fetches each element by its index.
// RUN: hclopt %s -decompose-gather | FileCheck %s
// DEFINE: %{run} = --run --arg '[10, 20, 30]' --arg '[[2], [0]]' | FileCheck %s --check-prefix=RESULT --match-full-lines
// RUN: hclopt %s %{run}
// RUN: hclopt %s -decompose-gather %{run}

func.func @main(%source: tensor<3xi32>, %at: tensor<2x1xindex>) -> tensor<2x1xi32> {
  // CHECK-NOT: tensor.gather
  // CHECK: tensor.extract
  %picked = tensor.gather %source[%at] gather_dims([0]) : (tensor<3xi32>, tensor<2x1xindex>) -> tensor<2x1xi32>
  return %picked : tensor<2x1xi32>
}

// RESULT{LITERAL}: [[30], [10]]
