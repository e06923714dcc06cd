// The stage moves into a function.
// RUN: hclopt %s --pipeline=schedule | FileCheck %s
// DEFINE: %{run} = --run --arg '[[1, 2, 3, 4], [5, 6, 7, 8]]' | FileCheck %s --check-prefix=RESULT --match-full-lines
// RUN: hclopt %s %{run}
// RUN: hclopt %s --pipeline=schedule %{run}

!m = memref<2x4xi32>
func.func @top(%A: !m) -> !m attributes {keep_signature} {
  %B = memref.alloc() : !m
  affine.for %i = 0 to 2 {
    affine.for %j = 0 to 4 {
      %x = affine.load %A[%i, %j] : !m
      %y = arith.addi %x, %x : i32
      affine.store %y, %B[%i, %j] : !m
    } {loop_name = "j"}
  } {loop_name = "i", op_name = "s"}
  %s = hcl.create_op_handle "s"
  hcl.outline(%s)
  return %B : !m
}

// CHECK: call @Stage_s(

// RESULT{LITERAL}: [[2, 4, 6, 8], [10, 12, 14, 16]]
