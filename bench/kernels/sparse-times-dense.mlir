// A sparse matrix with rows of equal length, times a dense one.
func.func @sparse_times_dense(%values: memref<8000x24xf32>, %columns: memref<8000x24xi32>, %dense: memref<4000x128xf32>, %out: memref<8000x128xf32>) {
  affine.for %i = 0 to 8000 {
    affine.for %j = 0 to 128 {
      affine.for %k = 0 to 24 {
        %1 = affine.load %out[%i, %j] : memref<8000x128xf32>
        %2 = affine.load %values[%i, %k] : memref<8000x24xf32>
        %3 = affine.load %columns[%i, %k] : memref<8000x24xi32>
        %4 = arith.index_cast %3 : i32 to index
        %5 = memref.load %dense[%4, %j] : memref<4000x128xf32>
        %6 = arith.mulf %2, %5 : f32
        %7 = arith.addf %1, %6 : f32
        affine.store %7, %out[%i, %j] : memref<8000x128xf32>
      }
    }
  }
  return
}
