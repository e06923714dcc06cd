// The loop over columns moves inside, where it reads neighbouring elements as vectors.
// RUN: hclopt %s -optimize-loops=cpu=haswell | FileCheck %s
// DEFINE: %{run} = --run --arg random | FileCheck %s --check-prefix=RESULT --match-full-lines
// RUN: hclopt %s %{run}
// RUN: hclopt %s -optimize-loops=cpu=haswell %{run}

func.func @main(%m: memref<64x64xi32>) -> i32 {
  // CHECK: vector.load
  affine.for %j = 0 to 64 {
    affine.for %i = 1 to 64 {
      %above = affine.load %m[%i - 1, %j] : memref<64x64xi32>
      %here = affine.load %m[%i, %j] : memref<64x64xi32>
      %sum = arith.addi %above, %here : i32
      affine.store %sum, %m[%i, %j] : memref<64x64xi32>
    }
  }
  %last = affine.load %m[63, 63] : memref<64x64xi32>
  return %last : i32
}

// RESULT: 3619
