// Each round builds its own pair, although the file has a sparse tensor.
// DEFINE: %{run} = --run --arg '[0, 4]'
// RUN: hclopt %s %{run} | FileCheck %s --match-full-lines
// RUN: hclopt %s -sparsification-and-bufferization %{run} | FileCheck %s --check-prefix=UPSTREAM --match-full-lines

#sparse = #sparse_tensor.encoding<{map = (i) -> (i : compressed)}>
func.func @main(%dense: tensor<2xi32>) -> (i32, index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %four = tensor.extract %dense[%c1] : tensor<2xi32>
  %zero = arith.constant 0 : i32
  %first = scf.for %i = %c0 to %c2 step %c1 iter_args(%last = %zero) -> i32 {
    %pair = tensor.from_elements %four, %four : tensor<2xi32>
    %changed = tensor.insert %zero into %pair[%i] : tensor<2xi32>
    %x = tensor.extract %changed[%c0] : tensor<2xi32>
    scf.yield %x : i32
  }
  %sparse = sparse_tensor.convert %dense : tensor<2xi32> to tensor<2xi32, #sparse>
  %entries = sparse_tensor.number_of_entries %sparse : tensor<2xi32, #sparse>
  return %first, %entries : i32, index
}

// CHECK: 4
// CHECK: 1
// UPSTREAM: 0
// UPSTREAM: 1
