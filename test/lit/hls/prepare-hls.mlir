// Tensors become loops over buffers.
// RUN: hclopt %s --pipeline=prepare-hls | FileCheck %s
// DEFINE: %{run} = --run --arg '[1,2]' | FileCheck %s --check-prefix=RESULT --match-full-lines
// RUN: hclopt %s %{run}
// RUN: hclopt %s --pipeline=prepare-hls %{run}

// CHECK: func.func @top(%arg0: memref<2xi32>)
// CHECK: scf.for
func.func @top(%x: tensor<2xi32>) -> tensor<2xi32> {
  %y = arith.muli %x, %x : tensor<2xi32>
  return %y : tensor<2xi32>
}

// RESULT: [1, 4]
