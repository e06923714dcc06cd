// The array between two kernels becomes a stream of depth 4.
// RUN: hclopt %s --pipeline=schedule | FileCheck %s
// DEFINE: %{run} = --run --arg '[[1, 2, 3, 4], [5, 6, 7, 8]]' | FileCheck %s --check-prefix=RESULT --match-full-lines
// RUN: hclopt %s %{run}
// RUN: hclopt %s --pipeline=schedule %{run}

!m = memref<2x4xi32>
func.func @top(%A: !m) -> !m attributes {keep_signature} {
  %B = memref.alloc() : !m
  %T = memref.alloc() : !m
  affine.for %i = 0 to 2 {
    affine.for %j = 0 to 4 {
      %x = affine.load %A[%i, %j] : !m
      %y = arith.addi %x, %x : i32
      affine.store %y, %T[%i, %j] : !m
    } {loop_name = "j"}
  } {loop_name = "i", op_name = "p"}
  affine.for %i = 0 to 2 {
    affine.for %j = 0 to 4 {
      %x = affine.load %T[%i, %j] : !m
      %y = arith.addi %x, %x : i32
      affine.store %y, %B[%i, %j] : !m
    } {loop_name = "j"}
  } {loop_name = "i", op_name = "s"}
  %p = hcl.create_op_handle "p"
  %s = hcl.create_op_handle "s"
  hcl.outline(%p)
  hcl.outline(%s)
  hcl.inter_kernel_to(%T : !m, %s, 4)
  return %B : !m
}

// CHECK: memref<2x4xi32, "stream:4">

// RESULT{LITERAL}: [[4, 8, 12, 16], [20, 24, 28, 32]]
