// The layout moves into the accesses, and into the order of a global's initial values.
// RUN: hclopt %s -lower-layouts | FileCheck %s
// DEFINE: %{run} = --run --arg 0 --arg 2 | FileCheck %s --check-prefix=RESULT --match-full-lines
// RUN: hclopt %s %{run}
// RUN: hclopt %s -lower-layouts %{run}

!transposed = memref<2x3xi32, affine_map<(i, j) -> (j, i)>>
// CHECK{LITERAL}: memref<3x2xi32> = dense<[[1, 4], [2, 5], [3, 6]]>
memref.global "private" @table : !transposed = dense<[[1, 2, 3], [4, 5, 6]]>
func.func @main(%i: index, %j: index) -> i32 {
  %table = memref.get_global @table : !transposed
  %x = memref.load %table[%i, %j] : !transposed
  return %x : i32
}

// RESULT: 3
