// DATA: 60 32 4000 32x4064xf32 60x32xi32<64 60x4000xf32
func.func @kernel(%beams: index, %sensors: index, %n: index, %X: memref<?x?xf32>, %D: memref<?x?xi32>, %O: memref<?x?xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %cst_2 = arith.constant 0.000000000e+00 : f32
  scf.for %b = %c0 to %beams step %c1 {
    scf.for %t = %c0 to %n step %c1 {
      %0 = scf.for %s = %c0 to %sensors step %c1 iter_args(%total_1 = %cst_2) -> (f32) {
        %2 = memref.load %D[%b, %s] : memref<?x?xi32>
        %3 = arith.index_cast %2 : i32 to index
        %4 = arith.addi %t, %3 : index
        %5 = memref.load %X[%s, %4] : memref<?x?xf32>
        %6 = arith.addf %total_1, %5 : f32
        scf.yield %6 : f32
      }
      memref.store %0, %O[%b, %t] : memref<?x?xf32>
    }
  }
  return
}
