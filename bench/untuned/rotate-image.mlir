// DATA: 1000 1300 1300000xf32 1300000xf32
func.func @kernel(%h: i32, %w: i32, %A: memref<?xf32>, %O: memref<?xf32>) {
  %h_index = arith.index_cast %h : i32 to index
  %w_index = arith.index_cast %w : i32 to index
  %cst_2 = arith.constant 9.600000000e-01 : f32
  %cst_3 = arith.constant 2.800000000e-01 : f32
  %cst_4 = arith.constant 1.500000000e+02 : f32
  %c0_i32 = arith.constant 0 : i32
  %cst_6 = arith.constant 0.000000000e+00 : f32
  affine.for %y = 0 to %h_index {
    affine.for %x = 0 to %w_index {
      %0 = arith.index_cast %x : index to i32
      %1 = arith.sitofp %0 : i32 to f32
      %2 = arith.mulf %1, %cst_2 : f32
      %3 = arith.index_cast %y : index to i32
      %4 = arith.sitofp %3 : i32 to f32
      %5 = arith.mulf %4, %cst_3 : f32
      %6 = arith.subf %2, %5 : f32
      %7 = arith.addf %6, %cst_4 : f32
      %8 = arith.fptosi %7 : f32 to i32
      %9 = arith.index_cast %x : index to i32
      %10 = arith.sitofp %9 : i32 to f32
      %11 = arith.mulf %10, %cst_3 : f32
      %12 = arith.index_cast %y : index to i32
      %13 = arith.sitofp %12 : i32 to f32
      %14 = arith.mulf %13, %cst_2 : f32
      %15 = arith.addf %11, %14 : f32
      %16 = arith.subf %15, %cst_4 : f32
      %17 = arith.fptosi %16 : f32 to i32
      %18 = arith.cmpi sge, %8, %c0_i32 : i32
      %19 = arith.cmpi slt, %8, %w : i32
      %20 = arith.andi %18, %19 : i1
      %21 = arith.cmpi sge, %17, %c0_i32 : i32
      %22 = arith.andi %20, %21 : i1
      %23 = arith.cmpi slt, %17, %h : i32
      %24 = arith.andi %22, %23 : i1
      scf.if %24 {
        %25 = arith.muli %17, %w overflow<nsw> : i32
        %26 = arith.addi %25, %8 overflow<nsw> : i32
        %27 = arith.index_cast %26 : i32 to index
        %28 = memref.load %A[%27] : memref<?xf32>
        affine.store %28, %O[(%y * symbol(%w_index)) + %x] : memref<?xf32>
      } else {
        affine.store %cst_6, %O[(%y * symbol(%w_index)) + %x] : memref<?xf32>
      }
    }
  }
  return
}
