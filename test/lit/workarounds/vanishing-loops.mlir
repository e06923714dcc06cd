// The outer loop runs from 1 to -1, but only folding shows that.
// DEFINE: %{run} = --run --arg '[5]'
// RUN: hclopt %s %{run} | FileCheck %s --match-full-lines
// RUN: hclopt %s --pipeline=cleanup %{run} | FileCheck %s --match-full-lines
// RUN: hclopt %s --pipeline=optimize %{run} | FileCheck %s --match-full-lines
// RUN: not hclopt %s -canonicalize 2>&1 | FileCheck %s --check-prefix=UPSTREAM

func.func @main(%m: memref<1xi32>) -> memref<1xi32> {
  %end = arith.constant -3 : index
  %zero = arith.constant 0 : i32
  affine.for %i = 1 to affine_map<()[n] -> (n floordiv 4)>()[%end] {
    affine.for %j = max affine_map<(i) -> (i * 3, i)>(%i) to 9 {
      affine.store %zero, %m[0] : memref<1xi32>
    }
  }
  return %m : memref<1xi32>
}

// CHECK: [5]
// UPSTREAM: bound map has at least one result
