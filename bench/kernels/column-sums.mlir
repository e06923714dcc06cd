// A running sum down each column.
func.func @column_sums(%a: memref<1500x1500xf64>) {
  affine.for %j = 0 to 1500 {
    affine.for %i = 1 to 1500 {
      %above = affine.load %a[%i - 1, %j] : memref<1500x1500xf64>
      %here = affine.load %a[%i, %j] : memref<1500x1500xf64>
      %sum = arith.addf %above, %here : f64
      affine.store %sum, %a[%i, %j] : memref<1500x1500xf64>
    }
  }
  return
}
