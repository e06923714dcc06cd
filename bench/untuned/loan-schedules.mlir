// DATA: 10000 10000xf64 10000xf64 10000xi32 10000xf64
func.func @kernel(%n: i32, %B: memref<?xf64>, %R: memref<?xf64>, %M: memref<?xi32>, %I: memref<?xf64>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %cst_2 = arith.constant 1.000000000e+05 : f64
  %cst_3 = arith.constant 0.000000000e+00 : f64
  %c0_i32 = arith.constant 0 : i32
  %c360_i32 = arith.constant 360 : i32
  %cst_6 = arith.constant 5.000000000e-03 : f64
  %cst_7 = arith.constant 9.000000000e+02 : f64
  %c1_i32 = arith.constant 1 : i32
  %0 = arith.index_cast %n : i32 to index
  scf.for %k = %c0 to %0 step %c1 {
    %1 = arith.index_cast %k : index to i32
    %2 = arith.index_cast %1 : i32 to index
    %3 = memref.load %B[%2] : memref<?xf64>
    %4 = arith.mulf %3, %cst_2 : f64
    %5, %6, %7 = scf.while (%paid_8 = %cst_3, %balance_9 = %4, %months_10 = %c0_i32) : (f64, f64, i32) -> (f64, f64, i32) {
      %11 = arith.cmpf ogt, %balance_9, %cst_3 : f64
      %12 = arith.cmpi slt, %months_10, %c360_i32 : i32
      %13 = arith.andi %11, %12 : i1
      scf.condition(%13) %paid_8, %balance_9, %months_10 : f64, f64, i32
    } do {
    ^bb0(%paid_14: f64, %balance_15: f64, %months_16: i32):
      %17 = arith.index_cast %1 : i32 to index
      %18 = memref.load %R[%17] : memref<?xf64>
      %19 = arith.mulf %balance_15, %18 : f64
      %20 = arith.mulf %19, %cst_6 : f64
      %21 = arith.addf %paid_14, %20 : f64
      %22 = arith.subf %20, %cst_7 : f64
      %23 = arith.addf %balance_15, %22 : f64
      %24 = arith.addi %months_16, %c1_i32 overflow<nsw> : i32
      scf.yield %21, %23, %24 : f64, f64, i32
    }
    %25 = arith.index_cast %1 : i32 to index
    memref.store %7, %M[%25] : memref<?xi32>
    %26 = arith.index_cast %1 : i32 to index
    memref.store %5, %I[%26] : memref<?xf64>
  }
  return
}
