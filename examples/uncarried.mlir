// A running sum, written as if a tensor were a variable.
func.func @top(%t: tensor<4xi32>) -> tensor<4xi32> {
  affine.for %i = 1 to 4 {
    %before = affine.apply affine_map<(i) -> (i - 1)>(%i)
    %total = tensor.extract %t[%before] : tensor<4xi32>
    %item = tensor.extract %t[%i] : tensor<4xi32>
    %sum = arith.addi %total, %item : i32
    %updated = tensor.insert %sum into %t[%i] : tensor<4xi32>
  }
  return %updated : tensor<4xi32>
}
