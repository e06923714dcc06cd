// RUN: hclopt %s --run | FileCheck %s --match-full-lines

ml_program.global private mutable @state(dense<[1, 2]> : tensor<2xi32>) : tensor<2xi32>
ml_program.global private @step(dense<[10, 20]> : tensor<2xi32>) : tensor<2xi32>
ml_program.global private mutable @calls(0 : i32) : i32

func.func @advance() -> tensor<2xi32> {
  %old = ml_program.global_load @state : tensor<2xi32>
  %step = ml_program.global_load_const @step : tensor<2xi32>
  %new = arith.addi %step, %old : tensor<2xi32>
  ml_program.global_store @state = %new : tensor<2xi32>
  %one = arith.constant 1 : i32
  %calls = ml_program.global_load @calls : i32
  %more = arith.addi %calls, %one : i32
  ml_program.global_store @calls = %more : i32
  return %old : tensor<2xi32>
}

// CHECK: [1, 2]
// CHECK-NEXT: [11, 22]
// CHECK-NEXT: 2
func.func @main() -> (tensor<2xi32>, tensor<2xi32>, i32) {
  %first = call @advance() : () -> tensor<2xi32>
  %second = call @advance() : () -> tensor<2xi32>
  %calls = ml_program.global_load @calls : i32
  return %first, %second, %calls : tensor<2xi32>, tensor<2xi32>, i32
}
