// What has no exact counterpart today is refused, at its place in the file as it was written.
// RUN: not hclopt %s --split-input-file 2>&1 | FileCheck %s

func.func @attribute(%x: tensor<2xi8>) {
  // CHECK: :[[#@LINE+1]]:8: error: this tosa.negate cannot be upgraded: today's tosa.negate has no attribute 'saturate'
  %0 = tosa.negate %x {saturate = true} : (tensor<2xi8>) -> tensor<2xi8>
  return
}

// -----

func.func @custom_attribute(%m: memref<2x2xf32>) {
  // CHECK: :[[#@LINE+1]]:3: error: this linalg.copy cannot be upgraded: {{.*}} 'inputPermutation', which would be lost
  linalg.copy(%m, %m) {inputPermutation = affine_map<(i, j) -> (j, i)>} : memref<2x2xf32>, memref<2x2xf32>
  return
}

// -----

func.func @permutation(%x: tensor<2x2xf32>, %order: tensor<2xi32>) {
  // CHECK: :[[#@LINE+1]]:8: error: this tosa.transpose cannot be upgraded: its permutation is not a constant
  %0 = tosa.transpose %x, %order : (tensor<2x2xf32>, tensor<2xi32>) -> tensor<2x2xf32>
  return
}

// -----

func.func @extents(%t: tensor<?xf32>) {
  // CHECK: :[[#@LINE+1]]:8: error: two extents of one group are dynamic
  %0 = tensor.expand_shape %t [[0, 1]] : tensor<?xf32> into tensor<?x?xf32>
  return
}

// -----

// CHECK: :[[#@LINE+1]]:42: error: use of undeclared SSA value name
func @after_one(%x: i32) { %0 = addi %x, %y : i32 return }
