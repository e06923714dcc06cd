// A size of -1 means the rest.
// DEFINE: %{run} = --run --arg '[[1, 2, 3], [4, 5, 6]]'
// RUN: hclopt %s %{run} | FileCheck %s --match-full-lines
// RUN: hclopt %s --pipeline=cleanup %{run} | FileCheck %s --match-full-lines
// RUN: hclopt %s --pipeline=optimize %{run} | FileCheck %s --match-full-lines
// RUN: not hclopt %s -tosa-to-tensor 2>&1 | FileCheck %s --check-prefix=UPSTREAM

func.func @main(%t: tensor<2x3xi32>) -> tensor<1x2xi32> {
  %start = tosa.const_shape {values = dense<[1, 1]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %size = tosa.const_shape {values = dense<[1, -1]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %r = tosa.slice %t, %start, %size : (tensor<2x3xi32>, !tosa.shape<2>, !tosa.shape<2>) -> tensor<1x2xi32>
  return %r : tensor<1x2xi32>
}

// CHECK{LITERAL}: [[5, 6]]
// UPSTREAM: error: expected type to be
