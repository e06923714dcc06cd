// From 9 to 4 there is no iteration. Upstream simplifies the inner bound until nothing is left of it, and aborts.
// RUN: hclopt %s -drop-empty-loops -canonicalize | FileCheck %s
// DEFINE: %{run} = --run --arg 7 | FileCheck %s --check-prefix=RESULT --match-full-lines
// RUN: hclopt %s %{run}
// RUN: hclopt %s --pipeline=cleanup %{run}
// RUN: not hclopt %s -canonicalize 2>&1 | FileCheck %s --check-prefix=UPSTREAM

// CHECK-NOT: affine.for
func.func @main(%cell: memref<index>) -> memref<index> {
  affine.for %i = 9 to 4 {
    affine.for %j = max affine_map<(i) -> (i - 3, i - 5, 3)>(%i) to 21 {
      affine.store %j, %cell[] : memref<index>
    }
  }
  return %cell : memref<index>
}

// RESULT: 7
// UPSTREAM: error:
