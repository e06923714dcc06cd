// Each point of the grid works on its own half.
// RUN: hclopt %s -lower-grid-maps | FileCheck %s
// DEFINE: %{run} = --run --arg '[1,2,3,4]' | FileCheck %s --check-prefix=RESULT --match-full-lines
// RUN: hclopt %s %{run}
// RUN: hclopt %s -lower-grid-maps %{run}

// CHECK: scf.for
// CHECK: memref.subview
func.func @top(%a: memref<4xi32>) -> memref<4xi32> {
  allo.grid_map(%a) sharding = [[0]] grid = [2] {
  ^bb0(%half: memref<2xi32>):
    %x = affine.load %half[0] : memref<2xi32>
    affine.store %x, %half[1] : memref<2xi32>
    allo.yield
  } : memref<4xi32>
  return %a : memref<4xi32>
}

// RESULT: [1, 1, 3, 3]
