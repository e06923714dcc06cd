// The last tile is filled with the padding, not with the splat.
// DEFINE: %{run} = --run --arg 9
// RUN: hclopt %s %{run} | FileCheck %s --match-full-lines
// RUN: hclopt %s --pipeline=cleanup %{run} | FileCheck %s --match-full-lines
// RUN: hclopt %s --pipeline=optimize %{run} | FileCheck %s --match-full-lines
// RUN: hclopt %s -canonicalize %{run} | FileCheck %s --check-prefix=UPSTREAM

func.func @main(%padding: i32) -> tensor<2x2xi32> {
  %threes = arith.constant dense<3> : tensor<3xi32>
  %empty = tensor.empty() : tensor<2x2xi32>
  %r = linalg.pack %threes padding_value(%padding : i32) inner_dims_pos = [0] inner_tiles = [2] into %empty
    : tensor<3xi32> -> tensor<2x2xi32>
  return %r : tensor<2x2xi32>
}

// CHECK{LITERAL}: [[3, 3], [3, 9]]
// UPSTREAM: [3, 3], [3, 3]
