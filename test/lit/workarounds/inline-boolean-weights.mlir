// A mask in a resource blob becomes an ordinary constant.
// RUN: hclopt %s -inline-boolean-weights | FileCheck %s
// DEFINE: %{run} = --run | FileCheck %s --check-prefix=RESULT --match-full-lines
// RUN: hclopt %s %{run}
// RUN: hclopt %s -inline-boolean-weights %{run}
// RUN: not hclopt %s -one-shot-bufferize=bufferize-function-boundaries --emit=llvm 2>&1 | FileCheck %s --check-prefix=UPSTREAM

func.func @main() -> tensor<3xi1> {
  // CHECK: dense<[true, false, true]>
  %mask = arith.constant dense_resource<mask> : tensor<3xi1>
  return %mask : tensor<3xi1>
}
{-# dialect_resources: { builtin: { mask: "0x01000000010001" } } #-}

// RESULT: [1, 0, 1]
// UPSTREAM: error:
