// A window of two elements slides along each row.
// RUN: hclopt %s --pipeline=schedule | FileCheck %s
// DEFINE: %{run} = --run --arg '[[1, 2, 3, 4], [5, 6, 7, 8]]' | FileCheck %s --check-prefix=RESULT --match-full-lines
// RUN: hclopt %s %{run}
// RUN: hclopt %s --pipeline=schedule %{run}

!m = memref<2x4xi32>
func.func @top(%A: !m) -> !m attributes {keep_signature} {
  %B = memref.alloc() : !m
  %zero = arith.constant 0 : i32
  linalg.fill ins(%zero : i32) outs(%B : !m)
  affine.for %i = 0 to 2 {
    affine.for %j = 0 to 3 {
      %x = affine.load %A[%i, %j] : !m
      %next = affine.load %A[%i, %j + 1] : !m
      %y = arith.addi %x, %next : i32
      affine.store %y, %B[%i, %j] : !m
    } {loop_name = "j"}
  } {loop_name = "i", op_name = "s"}
  %s = hcl.create_op_handle "s"
  %j = hcl.create_loop_handle %s, "j"
  %window = hcl.reuse_at(%A : !m, %j) -> memref<2xi32>
  return %B : !m
}

// CHECK: {name = "s_reuse_1"} : memref<2xi32>

// RESULT{LITERAL}: [[3, 5, 7, 0], [11, 13, 15, 0]]
