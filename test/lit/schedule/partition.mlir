// The banks become a layout map.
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
  hcl.partition(%B : !m, CyclicPartition, 2, 2)
  return %B : !m
}

// CHECK: affine_map<(d0, d1) -> (0, d1 mod 2, d0, d1 floordiv 2)>

// RESULT{LITERAL}: [[2, 4, 6, 8], [10, 12, 14, 16]]
