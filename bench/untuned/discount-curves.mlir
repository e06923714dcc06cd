// DATA: 40000 40 40000xf32 40000x40xf32 40000xf32
// FAST-MATH
func.func @kernel(%n: index, %m: index, %R: memref<?xf32>, %C: memref<?x?xf32>, %O: memref<?xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %cst_2 = arith.constant 0.000000000e+00 : f32
  %cst_3 = arith.constant -5.000000000e-02 : f32
  scf.for %b = %c0 to %n step %c1 {
    %0 = scf.for %t = %c0 to %m step %c1 iter_args(%total_1 = %cst_2) -> (f32) {
      %2 = memref.load %C[%b, %t] : memref<?x?xf32>
      %3 = memref.load %R[%b] : memref<?xf32>
      %4 = arith.index_cast %t : index to i32
      %5 = arith.sitofp %4 : i32 to f32
      %6 = arith.mulf %3, %5 : f32
      %7 = arith.mulf %6, %cst_3 : f32
      %8 = math.exp %7 : f32
      %9 = arith.mulf %2, %8 : f32
      %10 = arith.addf %total_1, %9 : f32
      scf.yield %10 : f32
    }
    memref.store %0, %O[%b] : memref<?xf32>
  }
  return
}
