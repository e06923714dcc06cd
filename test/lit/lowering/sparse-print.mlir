// Nothing else in the file is of the vector dialect, whose ops do the printing.
// RUN: hclopt %s --run --arg '[0, 4, 0, 7]' | FileCheck %s

#sparse = #sparse_tensor.encoding<{map = (i) -> (i : compressed)}>
func.func @main(%dense: tensor<4xi32>) {
  %sparse = sparse_tensor.convert %dense : tensor<4xi32> to tensor<4xi32, #sparse>
  sparse_tensor.print %sparse : tensor<4xi32, #sparse>
  return
}

// CHECK: crd[0] : ( 1, 3 )
// CHECK: values : ( 4, 7 )
