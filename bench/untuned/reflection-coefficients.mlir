// DATA: 12000 132000xf32 120000xf32
func.func @kernel(%n: i32, %R: memref<?xf32>, %K: memref<?xf32>) {
  %A = memref.alloca() : memref<11xf32>
  %B = memref.alloca() : memref<11xf32>
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c11_i32 = arith.constant 11 : i32
  %c0_i32 = arith.constant 0 : i32
  %cst_4 = arith.constant 1.000000000e+01 : f32
  %c11 = arith.constant 11 : index
  %cst_6 = arith.constant 0.000000000e+00 : f32
  %cst_7 = arith.constant 1.000000000e+00 : f32
  %c10_i32 = arith.constant 10 : i32
  %c1_i32 = arith.constant 1 : i32
  %0 = arith.index_cast %n : i32 to index
  scf.for %frame = %c0 to %0 step %c1 {
    %1 = arith.index_cast %frame : index to i32
    %2 = arith.muli %1, %c11_i32 overflow<nsw> : i32
    %3 = arith.addi %2, %c0_i32 overflow<nsw> : i32
    %4 = arith.index_cast %3 : i32 to index
    %5 = memref.load %R[%4] : memref<?xf32>
    %6 = arith.addf %5, %cst_4 : f32
    scf.for %i = %c0 to %c11 step %c1 {
      %7 = arith.index_cast %i : index to i32
      %8 = arith.index_cast %7 : i32 to index
      memref.store %cst_6, %A[%8] : memref<11xf32>
    }
    %9 = scf.for %i = %c1 to %c11 step %c1 iter_args(%error_10 = %6) -> (f32) {
      %11 = arith.index_cast %i : index to i32
      %12 = arith.muli %1, %c11_i32 overflow<nsw> : i32
      %13 = arith.addi %12, %11 overflow<nsw> : i32
      %14 = arith.index_cast %13 : i32 to index
      %15 = memref.load %R[%14] : memref<?xf32>
      %16 = arith.index_cast %11 : i32 to index
      %17 = scf.for %j = %c1 to %16 step %c1 iter_args(%total_18 = %15) -> (f32) {
        %19 = arith.index_cast %j : index to i32
        %20 = arith.index_cast %19 : i32 to index
        %21 = memref.load %A[%20] : memref<11xf32>
        %22 = arith.muli %1, %c11_i32 overflow<nsw> : i32
        %23 = arith.subi %11, %19 overflow<nsw> : i32
        %24 = arith.addi %22, %23 overflow<nsw> : i32
        %25 = arith.index_cast %24 : i32 to index
        %26 = memref.load %R[%25] : memref<?xf32>
        %27 = arith.mulf %21, %26 : f32
        %28 = arith.subf %total_18, %27 : f32
        scf.yield %28 : f32
      }
      %29 = arith.divf %17, %error_10 : f32
      %30 = arith.index_cast %11 : i32 to index
      scf.for %j = %c1 to %30 step %c1 {
        %31 = arith.index_cast %j : index to i32
        %32 = arith.index_cast %31 : i32 to index
        %33 = memref.load %A[%32] : memref<11xf32>
        %34 = arith.subi %11, %31 overflow<nsw> : i32
        %35 = arith.index_cast %34 : i32 to index
        %36 = memref.load %A[%35] : memref<11xf32>
        %37 = arith.mulf %29, %36 : f32
        %38 = arith.subf %33, %37 : f32
        %39 = arith.index_cast %31 : i32 to index
        memref.store %38, %B[%39] : memref<11xf32>
      }
      %40 = arith.index_cast %11 : i32 to index
      scf.for %j = %c1 to %40 step %c1 {
        %41 = arith.index_cast %j : index to i32
        %42 = arith.index_cast %41 : i32 to index
        %43 = memref.load %B[%42] : memref<11xf32>
        %44 = arith.index_cast %41 : i32 to index
        memref.store %43, %A[%44] : memref<11xf32>
      }
      %45 = arith.index_cast %11 : i32 to index
      memref.store %29, %A[%45] : memref<11xf32>
      %46 = arith.mulf %29, %29 : f32
      %47 = arith.subf %cst_7, %46 : f32
      %48 = arith.mulf %error_10, %47 : f32
      %49 = arith.muli %1, %c10_i32 overflow<nsw> : i32
      %50 = arith.subi %11, %c1_i32 overflow<nsw> : i32
      %51 = arith.addi %49, %50 overflow<nsw> : i32
      %52 = arith.index_cast %51 : i32 to index
      memref.store %29, %K[%52] : memref<?xf32>
      scf.yield %48 : f32
    }
  }
  return
}
