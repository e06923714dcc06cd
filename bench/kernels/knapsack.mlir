// Each row of the table follows from the row before.
func.func @knapsack(%gain: memref<600xi32>, %best: memref<601x12000xi32>) {
  %c37 = arith.constant 37 : i32
  affine.for %i = 0 to 600 {
    affine.for %w = 0 to 12000 {
      %1 = arith.index_cast %w : index to i32
      %2 = arith.cmpi sge, %1, %c37 : i32
      scf.if %2 {
        %3 = affine.load %best[%i, %w] : memref<601x12000xi32>
        %4 = affine.load %best[%i, %w - 37] : memref<601x12000xi32>
        %5 = affine.load %gain[%i] : memref<600xi32>
        %6 = arith.addi %4, %5 : i32
        %7 = arith.maxsi %3, %6 : i32
        affine.store %7, %best[%i + 1, %w] : memref<601x12000xi32>
      } else {
        %8 = affine.load %best[%i, %w] : memref<601x12000xi32>
        affine.store %8, %best[%i + 1, %w] : memref<601x12000xi32>
      }
    }
  }
  return
}
