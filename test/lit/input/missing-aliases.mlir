// A dump that was pasted without its `#map` lines cannot be repaired, but its other faults are named too.
// RUN: not hclopt %s 2>&1 | FileCheck %s

func.func @f(%m: memref<4xf32, #map1>, %i: index) {
  // CHECK: :[[#@LINE-1]]:32: error: undefined symbol alias: the input never defines #map, #map1
  %0 = affine.apply #map(%i)
  // CHECK: :[[#@LINE+1]]:8: error: {{.*}}does not dominate
  %1 = arith.addi %2, %0 : index
  %2 = arith.constant 1 : index
  return
}
