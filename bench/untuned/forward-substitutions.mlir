// DATA: 20000 12 144xf64 240000xf64
func.func @kernel(%n: i32, %p: i32, %L: memref<?xf64>, %B: memref<?xf64>) {
  %c0_i32 = arith.constant 0 : i32
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %s_at = memref.alloca() : memref<i32>
  %i_at = memref.alloca() : memref<i32>
  %total_atf = memref.alloca() : memref<f64>
  %j_at = memref.alloca() : memref<i32>
  %c1_i32 = arith.constant 1 : i32
  %cst_4 = arith.constant 3.000000000e+00 : f64
  %0 = arith.index_cast %n : i32 to index
  %1 = scf.for %s_trip = %c0 to %0 step %c1 iter_args(%s = %c0_i32) -> (i32) {
    memref.store %s, %s_at[] : memref<i32>
    %2 = arith.index_cast %p : i32 to index
    %3 = scf.for %i_trip = %c0 to %2 step %c1 iter_args(%i = %c0_i32) -> (i32) {
      memref.store %i, %i_at[] : memref<i32>
      %4 = memref.load %s_at[] : memref<i32>
      %5 = arith.index_cast %4 : i32 to index
      %6 = arith.index_cast %p : i32 to index
      %7 = arith.muli %5, %6 : index
      %8 = memref.load %i_at[] : memref<i32>
      %9 = arith.index_cast %8 : i32 to index
      %10 = arith.addi %7, %9 : index
      %11 = memref.load %B[%10] : memref<?xf64>
      memref.store %11, %total_atf[] : memref<f64>
      %12 = memref.load %i_at[] : memref<i32>
      %13 = arith.index_cast %12 : i32 to index
      %14 = scf.for %j_trip = %c0 to %13 step %c1 iter_args(%j = %c0_i32) -> (i32) {
        memref.store %j, %j_at[] : memref<i32>
        %15 = memref.load %total_atf[] : memref<f64>
        %16 = memref.load %i_at[] : memref<i32>
        %17 = arith.index_cast %16 : i32 to index
        %18 = arith.index_cast %p : i32 to index
        %19 = arith.muli %17, %18 : index
        %20 = memref.load %j_at[] : memref<i32>
        %21 = arith.index_cast %20 : i32 to index
        %22 = arith.addi %19, %21 : index
        %23 = memref.load %L[%22] : memref<?xf64>
        %24 = memref.load %s_at[] : memref<i32>
        %25 = arith.index_cast %24 : i32 to index
        %26 = arith.index_cast %p : i32 to index
        %27 = arith.muli %25, %26 : index
        %28 = memref.load %j_at[] : memref<i32>
        %29 = arith.index_cast %28 : i32 to index
        %30 = arith.addi %27, %29 : index
        %31 = memref.load %B[%30] : memref<?xf64>
        %32 = arith.mulf %23, %31 : f64
        %33 = arith.subf %15, %32 : f64
        memref.store %33, %total_atf[] : memref<f64>
        %34 = memref.load %j_at[] : memref<i32>
        %35 = arith.addi %34, %c1_i32 overflow<nsw> : i32
        scf.yield %35 : i32
      }
      memref.store %14, %j_at[] : memref<i32>
      %36 = memref.load %total_atf[] : memref<f64>
      %37 = memref.load %i_at[] : memref<i32>
      %38 = arith.index_cast %37 : i32 to index
      %39 = arith.index_cast %p : i32 to index
      %40 = arith.muli %38, %39 : index
      %41 = memref.load %i_at[] : memref<i32>
      %42 = arith.index_cast %41 : i32 to index
      %43 = arith.addi %40, %42 : index
      %44 = memref.load %L[%43] : memref<?xf64>
      %45 = arith.addf %44, %cst_4 : f64
      %46 = arith.divf %36, %45 : f64
      %47 = memref.load %s_at[] : memref<i32>
      %48 = arith.index_cast %47 : i32 to index
      %49 = arith.index_cast %p : i32 to index
      %50 = arith.muli %48, %49 : index
      %51 = memref.load %i_at[] : memref<i32>
      %52 = arith.index_cast %51 : i32 to index
      %53 = arith.addi %50, %52 : index
      memref.store %46, %B[%53] : memref<?xf64>
      %54 = memref.load %i_at[] : memref<i32>
      %55 = arith.addi %54, %c1_i32 overflow<nsw> : i32
      scf.yield %55 : i32
    }
    memref.store %3, %i_at[] : memref<i32>
    %56 = memref.load %s_at[] : memref<i32>
    %57 = arith.addi %56, %c1_i32 overflow<nsw> : i32
    scf.yield %57 : i32
  }
  memref.store %1, %s_at[] : memref<i32>
  return
}
