// Each top-level loop gets a function, with the buffers that it uses as arguments.
// RUN: hclopt %s --pipeline=outline | FileCheck %s
// DEFINE: %{run} = --run --arg '[1, 2]' | FileCheck %s --check-prefix=RESULT --match-full-lines
// RUN: hclopt %s %{run}
// RUN: hclopt %s --pipeline=outline %{run}

// CHECK: call @sub_func0(%arg0)
// CHECK: func.func private @sub_func0(%arg0: memref<2xi32>)
func.func @main(%m: memref<2xi32>) -> memref<2xi32> {
  affine.for %i = 0 to 2 {
    %x = affine.load %m[%i] : memref<2xi32>
    %y = arith.addi %x, %x : i32
    affine.store %y, %m[%i] : memref<2xi32>
  }
  return %m : memref<2xi32>
}

// RESULT: [2, 4]
