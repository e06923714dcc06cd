// Each share of the second product reads what all shares of the first have written.
// RUN: hclopt %s --run --arg random --results %t.npz
// RUN: hclopt %s --pipeline=optimize --threads 5 --run --arg random --repeat 20 --expect %t.npz
// RUN: hclopt %s --pipeline=optimize --threads 5 | FileCheck %s

// CHECK: llvm.call @hclopt.stages.run
// CHECK: scf.index_switch
!t = tensor<70x70xi32>
func.func @main(%x: !t) -> !t {
  %square = linalg.matmul ins(%x, %x : !t, !t) outs(%x : !t) -> !t
  %fourth = linalg.matmul ins(%square, %square : !t, !t) outs(%x : !t) -> !t
  return %fourth : !t
}
