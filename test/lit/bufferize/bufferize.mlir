// Tensors become memrefs, in the signature too.
// RUN: hclopt %s --pipeline=bufferize | FileCheck %s
// DEFINE: %{run} = --run --arg '[1, 2]' | FileCheck %s --check-prefix=RESULT --match-full-lines
// RUN: hclopt %s %{run}
// RUN: hclopt %s --pipeline=bufferize %{run}

// CHECK: func.func @main(%arg0: memref<2xi32>) -> memref<2xi32>
// CHECK-NOT: tensor
func.func @main(%x: tensor<2xi32>) -> tensor<2xi32> {
  %y = arith.muli %x, %x : tensor<2xi32>
  return %y : tensor<2xi32>
}

// RESULT: [1, 4]
