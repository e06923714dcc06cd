// DATA: 6000 400 2400000xf32 6000xi32 6000xf32
func.func @kernel(%frames: i32, %n: i32, %X: memref<?xf32>, %Z: memref<?xi32>, %E: memref<?xf32>) {
  %c0_i32 = arith.constant 0 : i32
  %c1_i32 = arith.constant 1 : i32
  %cst_2 = arith.constant 0.000000000e+00 : f32
  %cst_3 = arith.constant 5.500000000e-01 : f32
  scf.for %f = %c0_i32 to %frames step %c1_i32 : i32 {
    %0, %1 = scf.for %t = %c1_i32 to %n step %c1_i32 iter_args(%count_2 = %c0_i32, %energy_3 = %cst_2) -> (i32, f32) : i32 {
      %4 = arith.muli %f, %n overflow<nsw> : i32
      %5 = arith.addi %4, %t overflow<nsw> : i32
      %6 = arith.index_cast %5 : i32 to index
      %7 = memref.load %X[%6] : memref<?xf32>
      %8 = arith.subf %7, %cst_3 : f32
      %9 = arith.muli %f, %n overflow<nsw> : i32
      %10 = arith.subi %t, %c1_i32 overflow<nsw> : i32
      %11 = arith.addi %9, %10 overflow<nsw> : i32
      %12 = arith.index_cast %11 : i32 to index
      %13 = memref.load %X[%12] : memref<?xf32>
      %14 = arith.subf %13, %cst_3 : f32
      %15 = arith.mulf %8, %14 : f32
      %16 = arith.cmpf olt, %15, %cst_2 : f32
      %17 = scf.if %16 -> (i32) {
        %18 = arith.addi %count_2, %c1_i32 overflow<nsw> : i32
        scf.yield %18 : i32
      } else {
        scf.yield %count_2 : i32
      }
      %19 = arith.muli %f, %n overflow<nsw> : i32
      %20 = arith.addi %19, %t overflow<nsw> : i32
      %21 = arith.index_cast %20 : i32 to index
      %22 = memref.load %X[%21] : memref<?xf32>
      %23 = arith.muli %f, %n overflow<nsw> : i32
      %24 = arith.addi %23, %t overflow<nsw> : i32
      %25 = arith.index_cast %24 : i32 to index
      %26 = memref.load %X[%25] : memref<?xf32>
      %27 = arith.mulf %22, %26 : f32
      %28 = arith.addf %energy_3, %27 : f32
      scf.yield %17, %28 : i32, f32
    }
    %29 = arith.index_cast %f : i32 to index
    memref.store %0, %Z[%29] : memref<?xi32>
    %30 = arith.index_cast %f : i32 to index
    memref.store %1, %E[%30] : memref<?xf32>
  }
  return
}
