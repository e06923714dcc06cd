// A pack fetches each element, or gives the padding.
// RUN: hclopt %s -decompose-pack | FileCheck %s
// DEFINE: %{run} = --run --arg '[1, 2, 3]' | FileCheck %s --check-prefix=RESULT --match-full-lines
// RUN: hclopt %s %{run}
// RUN: hclopt %s -decompose-pack %{run}

func.func @main(%source: tensor<3xi32>) -> tensor<2x2xi32> {
  %pad = arith.constant -1 : i32
  %empty = tensor.empty() : tensor<2x2xi32>
  // CHECK-NOT: linalg.pack
  // CHECK: linalg.generic
  %packed = linalg.pack %source padding_value(%pad : i32) inner_dims_pos = [0] inner_tiles = [2]
      into %empty : tensor<3xi32> -> tensor<2x2xi32>
  return %packed : tensor<2x2xi32>
}

// RESULT{LITERAL}: [[1, 2], [3, -1]]
