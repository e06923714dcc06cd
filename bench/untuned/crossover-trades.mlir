// DATA: 500 3000 1500000xf32 500xf32 500xi32
func.func @kernel(%assets: i32, %days: i32, %P: memref<?xf32>, %O: memref<?xf32>, %N: memref<?xi32>) {
  %c0_i32 = arith.constant 0 : i32
  %c1_i32 = arith.constant 1 : i32
  %cst_2 = arith.constant 0.000000000e+00 : f32
  %cst_3 = arith.constant 2.000000000e-01 : f32
  %cst_4 = arith.constant 5.000000000e-02 : f32
  scf.for %a = %c0_i32 to %assets step %c1_i32 : i32 {
    %0 = arith.muli %c0_i32, %assets overflow<nsw> : i32
    %1 = arith.addi %0, %a overflow<nsw> : i32
    %2 = arith.index_cast %1 : i32 to index
    %3 = memref.load %P[%2] : memref<?xf32>
    %4 = arith.muli %c0_i32, %assets overflow<nsw> : i32
    %5 = arith.addi %4, %a overflow<nsw> : i32
    %6 = arith.index_cast %5 : i32 to index
    %7 = memref.load %P[%6] : memref<?xf32>
    %8, %9, %10, %11, %12 = scf.for %t = %c1_i32 to %days step %c1_i32 iter_args(%gain_13 = %cst_2, %quick_14 = %3, %slow_15 = %7, %trades_16 = %c0_i32, %held_17 = %c0_i32) -> (f32, f32, f32, i32, i32) : i32 {
      %18 = arith.cmpi eq, %held_17, %c1_i32 : i32
      %19 = scf.if %18 -> (f32) {
        %20 = arith.muli %t, %assets overflow<nsw> : i32
        %21 = arith.addi %20, %a overflow<nsw> : i32
        %22 = arith.index_cast %21 : i32 to index
        %23 = memref.load %P[%22] : memref<?xf32>
        %24 = arith.subi %t, %c1_i32 overflow<nsw> : i32
        %25 = arith.muli %24, %assets overflow<nsw> : i32
        %26 = arith.addi %25, %a overflow<nsw> : i32
        %27 = arith.index_cast %26 : i32 to index
        %28 = memref.load %P[%27] : memref<?xf32>
        %29 = arith.subf %23, %28 : f32
        %30 = arith.addf %gain_13, %29 : f32
        scf.yield %30 : f32
      } else {
        scf.yield %gain_13 : f32
      }
      %31 = arith.muli %t, %assets overflow<nsw> : i32
      %32 = arith.addi %31, %a overflow<nsw> : i32
      %33 = arith.index_cast %32 : i32 to index
      %34 = memref.load %P[%33] : memref<?xf32>
      %35 = arith.subf %34, %quick_14 : f32
      %36 = arith.mulf %cst_3, %35 : f32
      %37 = arith.addf %quick_14, %36 : f32
      %38 = arith.muli %t, %assets overflow<nsw> : i32
      %39 = arith.addi %38, %a overflow<nsw> : i32
      %40 = arith.index_cast %39 : i32 to index
      %41 = memref.load %P[%40] : memref<?xf32>
      %42 = arith.subf %41, %slow_15 : f32
      %43 = arith.mulf %cst_4, %42 : f32
      %44 = arith.addf %slow_15, %43 : f32
      %45 = arith.cmpf ogt, %37, %44 : f32
      %46 = arith.select %45, %c1_i32, %c0_i32 : i32
      %47 = arith.cmpi ne, %46, %held_17 : i32
      %48, %49 = scf.if %47 -> (i32, i32) {
        %50 = arith.addi %trades_16, %c1_i32 overflow<nsw> : i32
        scf.yield %50, %46 : i32, i32
      } else {
        scf.yield %trades_16, %held_17 : i32, i32
      }
      scf.yield %19, %37, %44, %48, %49 : f32, f32, f32, i32, i32
    }
    %51 = arith.index_cast %a : i32 to index
    memref.store %8, %O[%51] : memref<?xf32>
    %52 = arith.index_cast %a : i32 to index
    memref.store %11, %N[%52] : memref<?xi32>
  }
  return
}
