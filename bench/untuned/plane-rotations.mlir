// DATA: 600 500 8 300000xf32 500xf32
func.func @kernel(%n: i32, %m: i32, %sweeps: i32, %A: memref<?xf32>, %C: memref<?xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c1_i32 = arith.constant 1 : i32
  %cst_3 = arith.constant 1.000000000e+00 : f32
  %0 = arith.index_cast %sweeps : i32 to index
  scf.for %sweep = %c0 to %0 step %c1 {
    %1 = arith.index_cast %sweep : index to i32
    %2 = arith.subi %m, %c1_i32 overflow<nsw> : i32
    %3 = arith.index_cast %2 : i32 to index
    scf.for %j = %c0 to %3 step %c1 {
      %4 = arith.index_cast %j : index to i32
      %5 = arith.index_cast %4 : i32 to index
      %6 = memref.load %C[%5] : memref<?xf32>
      %7 = arith.mulf %6, %6 : f32
      %8 = arith.subf %cst_3, %7 : f32
      %9 = math.sqrt %8 : f32
      %10 = arith.index_cast %n : i32 to index
      scf.for %i = %c0 to %10 step %c1 {
        %11 = arith.index_cast %i : index to i32
        %12 = arith.muli %11, %m overflow<nsw> : i32
        %13 = arith.addi %12, %4 overflow<nsw> : i32
        %14 = arith.index_cast %13 : i32 to index
        %15 = memref.load %A[%14] : memref<?xf32>
        %16 = arith.mulf %6, %15 : f32
        %17 = arith.muli %11, %m overflow<nsw> : i32
        %18 = arith.addi %4, %c1_i32 overflow<nsw> : i32
        %19 = arith.addi %17, %18 overflow<nsw> : i32
        %20 = arith.index_cast %19 : i32 to index
        %21 = memref.load %A[%20] : memref<?xf32>
        %22 = arith.mulf %9, %21 : f32
        %23 = arith.addf %16, %22 : f32
        %24 = arith.muli %11, %m overflow<nsw> : i32
        %25 = arith.addi %24, %4 overflow<nsw> : i32
        %26 = arith.index_cast %25 : i32 to index
        memref.store %23, %A[%26] : memref<?xf32>
        %27 = arith.muli %11, %m overflow<nsw> : i32
        %28 = arith.addi %4, %c1_i32 overflow<nsw> : i32
        %29 = arith.addi %27, %28 overflow<nsw> : i32
        %30 = arith.index_cast %29 : i32 to index
        %31 = memref.load %A[%30] : memref<?xf32>
        %32 = arith.mulf %6, %31 : f32
        %33 = arith.mulf %9, %15 : f32
        %34 = arith.subf %32, %33 : f32
        %35 = arith.muli %11, %m overflow<nsw> : i32
        %36 = arith.addi %4, %c1_i32 overflow<nsw> : i32
        %37 = arith.addi %35, %36 overflow<nsw> : i32
        %38 = arith.index_cast %37 : i32 to index
        memref.store %34, %A[%38] : memref<?xf32>
      }
    }
  }
  return
}
