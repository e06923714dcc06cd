// The producer moves into its consumer, and the buffer between them goes.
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
  %j = hcl.create_loop_handle %s, "j"
  hcl.compute_at(%p, %s, %j)
  return %B : !m
}

// CHECK-COUNT-2: affine.for
// CHECK-NOT: affine.for

// RESULT{LITERAL}: [[4, 8, 12, 16], [20, 24, 28, 32]]
