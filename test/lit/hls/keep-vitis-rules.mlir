// A loop inside a pipeline gets a constant length and a guard, and computes the same.
// RUN: hclopt %s -keep-vitis-rules | FileCheck %s
// DEFINE: %{run} = --run | FileCheck %s --check-prefix=RESULT --match-full-lines
// RUN: hclopt %s %{run}
// RUN: hclopt %s -keep-vitis-rules %{run}

func.func @top() -> index {
  %zero = arith.constant 0 : index
  %total = affine.for %i = 0 to 5 iter_args(%outer = %zero) -> index {
    %row = affine.for %j = 0 to affine_map<(i) -> (i)>(%i) iter_args(%inner = %outer) -> index {
      %sum = arith.addi %inner, %j : index
      affine.yield %sum : index
    }
    affine.yield %row : index
  } {pipeline_ii = 1}
  return %total : index
}

// CHECK: affine.for {{.*}} = 0 to 5
// CHECK: affine.for {{.*}} = 0 to 4
// CHECK: scf.if
// RESULT: 10
