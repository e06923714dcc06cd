// DATA: 2500 2500xf64 2500xf64 2500xi32
func.func @kernel(%n: i32, %X: memref<?xf64>, %Y: memref<?xf64>, %O: memref<?xi32>) {
  %c0_i32 = arith.constant 0 : i32
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %a_at = memref.alloca() : memref<i32>
  %cst_3 = arith.constant 1.000000000e+06 : f64
  %best_atf = memref.alloca() : memref<f64>
  %c-1_i32 = arith.constant -1 : i32
  %chosen_at = memref.alloca() : memref<i32>
  %b_at = memref.alloca() : memref<i32>
  %d_atf = memref.alloca() : memref<f64>
  %c1_i32 = arith.constant 1 : i32
  %0 = arith.index_cast %n : i32 to index
  %1 = scf.for %a_trip = %c0 to %0 step %c1 iter_args(%a = %c0_i32) -> (i32) {
    memref.store %a, %a_at[] : memref<i32>
    memref.store %cst_3, %best_atf[] : memref<f64>
    memref.store %c-1_i32, %chosen_at[] : memref<i32>
    %2 = arith.index_cast %n : i32 to index
    %3 = scf.for %b_trip = %c0 to %2 step %c1 iter_args(%b = %c0_i32) -> (i32) {
      memref.store %b, %b_at[] : memref<i32>
      %4 = memref.load %a_at[] : memref<i32>
      %5 = arith.index_cast %4 : i32 to index
      %6 = memref.load %X[%5] : memref<?xf64>
      %7 = memref.load %b_at[] : memref<i32>
      %8 = arith.index_cast %7 : i32 to index
      %9 = memref.load %X[%8] : memref<?xf64>
      %10 = arith.subf %6, %9 : f64
      %11 = memref.load %a_at[] : memref<i32>
      %12 = arith.index_cast %11 : i32 to index
      %13 = memref.load %X[%12] : memref<?xf64>
      %14 = memref.load %b_at[] : memref<i32>
      %15 = arith.index_cast %14 : i32 to index
      %16 = memref.load %X[%15] : memref<?xf64>
      %17 = arith.subf %13, %16 : f64
      %18 = arith.mulf %10, %17 : f64
      %19 = memref.load %a_at[] : memref<i32>
      %20 = arith.index_cast %19 : i32 to index
      %21 = memref.load %Y[%20] : memref<?xf64>
      %22 = memref.load %b_at[] : memref<i32>
      %23 = arith.index_cast %22 : i32 to index
      %24 = memref.load %Y[%23] : memref<?xf64>
      %25 = arith.subf %21, %24 : f64
      %26 = memref.load %a_at[] : memref<i32>
      %27 = arith.index_cast %26 : i32 to index
      %28 = memref.load %Y[%27] : memref<?xf64>
      %29 = memref.load %b_at[] : memref<i32>
      %30 = arith.index_cast %29 : i32 to index
      %31 = memref.load %Y[%30] : memref<?xf64>
      %32 = arith.subf %28, %31 : f64
      %33 = arith.mulf %25, %32 : f64
      %34 = arith.addf %18, %33 : f64
      memref.store %34, %d_atf[] : memref<f64>
      %35 = memref.load %b_at[] : memref<i32>
      %36 = memref.load %a_at[] : memref<i32>
      %37 = arith.cmpi ne, %35, %36 : i32
      %38 = memref.load %d_atf[] : memref<f64>
      %39 = memref.load %best_atf[] : memref<f64>
      %40 = arith.cmpf olt, %38, %39 : f64
      %41 = arith.andi %37, %40 : i1
      scf.if %41 {
        %42 = memref.load %d_atf[] : memref<f64>
        memref.store %42, %best_atf[] : memref<f64>
        %43 = memref.load %b_at[] : memref<i32>
        memref.store %43, %chosen_at[] : memref<i32>
      }
      %44 = memref.load %b_at[] : memref<i32>
      %45 = arith.addi %44, %c1_i32 overflow<nsw> : i32
      scf.yield %45 : i32
    }
    memref.store %3, %b_at[] : memref<i32>
    %46 = memref.load %chosen_at[] : memref<i32>
    %47 = memref.load %a_at[] : memref<i32>
    %48 = arith.index_cast %47 : i32 to index
    memref.store %46, %O[%48] : memref<?xi32>
    %49 = memref.load %a_at[] : memref<i32>
    %50 = arith.addi %49, %c1_i32 overflow<nsw> : i32
    scf.yield %50 : i32
  }
  memref.store %1, %a_at[] : memref<i32>
  return
}
