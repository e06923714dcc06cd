// The bits stay, and their meaning changes.
// DEFINE: %{run} = --run --arg '[200, 1]' --arg '[1.0]'
// RUN: hclopt %s %{run} | FileCheck %s --match-full-lines
// RUN: hclopt %s --pipeline=cleanup %{run} | FileCheck %s --match-full-lines
// RUN: hclopt %s --pipeline=optimize %{run} | FileCheck %s --match-full-lines
// RUN: not hclopt %s -one-shot-bufferize 2>&1 | FileCheck %s --check-prefix=UPSTREAM

func.func @main(%bytes: tensor<?xui8>, %real: tensor<1xf32>) -> (tensor<?xi8>, tensor<1xui32>) {
  %signed = builtin.unrealized_conversion_cast %bytes : tensor<?xui8> to tensor<?xi8>
  %bits = tensor.bitcast %real : tensor<1xf32> to tensor<1xui32>
  return %signed, %bits : tensor<?xi8>, tensor<1xui32>
}

// CHECK: [-56, 1]
// CHECK: [1065353216]
// UPSTREAM: error: op was not bufferized
