// MLIR itself aborts on these, where it takes an op's shape for granted.
// RUN: not hclopt %s --split-input-file 2>&1 | FileCheck %s --implicit-check-not=crashed

func @in_the_parser(%t: tensor<2xf32>) {
  // CHECK: :[[#@LINE+1]]:3: error: this line is malformed in a way that MLIR's parser does not expect
  linalg.generic {indexing_maps = [], iterator_types = [1]} outs(%t : tensor<2xf32>) {}
  return
}

// -----

func.func @dialect() {
  // CHECK: :[[#@LINE+1]]:3: error: 'memref' is a dialect, not an op
  "memref"() : () -> ()
}
