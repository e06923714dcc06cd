// A loaded tensor keeps its value when the global is stored to.
// RUN: hclopt %s -lower-ml-program | FileCheck %s
// DEFINE: %{run} = --run --arg '[5, 6]' | FileCheck %s --check-prefix=RESULT --match-full-lines
// RUN: hclopt %s %{run}
// RUN: hclopt %s -lower-ml-program %{run}

// CHECK: memref.global
ml_program.global private mutable @state(dense<[1, 2]> : tensor<2xi32>) : tensor<2xi32>
func.func @main(%x: tensor<2xi32>) -> (tensor<2xi32>, tensor<2xi32>) {
  %old = ml_program.global_load @state : tensor<2xi32>
  ml_program.global_store @state = %x : tensor<2xi32>
  %new = ml_program.global_load @state : tensor<2xi32>
  return %old, %new : tensor<2xi32>, tensor<2xi32>
}

// RESULT: [1, 2]
// RESULT-NEXT: [5, 6]
