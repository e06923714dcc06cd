// The least element of each column, and its row.
func.func @column_minima(%table: memref<3000x1500xf32>, %least: memref<1500xf32>, %row: memref<1500xi32>) {
  affine.for %j = 0 to 1500 {
    affine.for %i = 0 to 3000 {
      %1 = affine.load %table[%i, %j] : memref<3000x1500xf32>
      %2 = affine.load %least[%j] : memref<1500xf32>
      %3 = arith.cmpf olt, %1, %2 : f32
      scf.if %3 {
        %4 = affine.load %table[%i, %j] : memref<3000x1500xf32>
        affine.store %4, %least[%j] : memref<1500xf32>
        %5 = arith.index_cast %i : index to i32
        affine.store %5, %row[%j] : memref<1500xi32>
      }
    }
  }
  return
}
