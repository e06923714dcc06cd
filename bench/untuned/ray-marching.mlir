// DATA: 240 320 76800xf32
func.func @kernel(%h: i32, %w: i32, %O: memref<?xf32>) {
  %c0_i32 = arith.constant 0 : i32
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %y_at = memref.alloca() : memref<i32>
  %x_at = memref.alloca() : memref<i32>
  %c2_i32 = arith.constant 2 : i32
  %cst_4 = arith.constant 4.000000000e-03 : f32
  %dx_atf = memref.alloca() : memref<f32>
  %dy_atf = memref.alloca() : memref<f32>
  %cst_5 = arith.constant 0.000000000e+00 : f32
  %t_atf = memref.alloca() : memref<f32>
  %cst_6 = arith.constant 1.000000000e+00 : f32
  %gap_atf = memref.alloca() : memref<f32>
  %steps_at = memref.alloca() : memref<i32>
  %cst_7 = arith.constant 1.000000000e-03 : f32
  %cst_8 = arith.constant 2.000000000e+01 : f32
  %c64_i32 = arith.constant 64 : i32
  %cst_10 = arith.constant 4.000000000e+00 : f32
  %cst_11 = arith.constant 1.500000000e+00 : f32
  %cst_12 = arith.constant 8.000000000e-01 : f32
  %c1_i32 = arith.constant 1 : i32
  %0 = arith.index_cast %h : i32 to index
  %1 = scf.for %y_trip = %c0 to %0 step %c1 iter_args(%y = %c0_i32) -> (i32) {
    memref.store %y, %y_at[] : memref<i32>
    %2 = arith.index_cast %w : i32 to index
    %3 = scf.for %x_trip = %c0 to %2 step %c1 iter_args(%x = %c0_i32) -> (i32) {
      memref.store %x, %x_at[] : memref<i32>
      %4 = memref.load %x_at[] : memref<i32>
      %5 = arith.divsi %w, %c2_i32 : i32
      %6 = arith.subi %4, %5 overflow<nsw> : i32
      %7 = arith.sitofp %6 : i32 to f32
      %8 = arith.mulf %7, %cst_4 : f32
      memref.store %8, %dx_atf[] : memref<f32>
      %9 = memref.load %y_at[] : memref<i32>
      %10 = arith.divsi %h, %c2_i32 : i32
      %11 = arith.subi %9, %10 overflow<nsw> : i32
      %12 = arith.sitofp %11 : i32 to f32
      %13 = arith.mulf %12, %cst_4 : f32
      memref.store %13, %dy_atf[] : memref<f32>
      memref.store %cst_5, %t_atf[] : memref<f32>
      memref.store %cst_6, %gap_atf[] : memref<f32>
      memref.store %c0_i32, %steps_at[] : memref<i32>
      scf.while : () -> () {
        %14 = memref.load %gap_atf[] : memref<f32>
        %15 = arith.cmpf ogt, %14, %cst_7 : f32
        %16 = memref.load %t_atf[] : memref<f32>
        %17 = arith.cmpf olt, %16, %cst_8 : f32
        %18 = arith.andi %15, %17 : i1
        %19 = memref.load %steps_at[] : memref<i32>
        %20 = arith.cmpi slt, %19, %c64_i32 : i32
        %21 = arith.andi %18, %20 : i1
        scf.condition(%21)
      } do {
        %22 = memref.load %t_atf[] : memref<f32>
        %23 = memref.load %t_atf[] : memref<f32>
        %24 = arith.mulf %22, %23 : f32
        %25 = memref.load %dx_atf[] : memref<f32>
        %26 = memref.load %dx_atf[] : memref<f32>
        %27 = arith.mulf %25, %26 : f32
        %28 = memref.load %dy_atf[] : memref<f32>
        %29 = memref.load %dy_atf[] : memref<f32>
        %30 = arith.mulf %28, %29 : f32
        %31 = arith.addf %27, %30 : f32
        %32 = arith.mulf %24, %31 : f32
        %33 = memref.load %t_atf[] : memref<f32>
        %34 = arith.subf %33, %cst_10 : f32
        %35 = memref.load %t_atf[] : memref<f32>
        %36 = arith.subf %35, %cst_10 : f32
        %37 = arith.mulf %34, %36 : f32
        %38 = arith.addf %32, %37 : f32
        %39 = math.sqrt %38 : f32
        %40 = arith.subf %39, %cst_6 : f32
        %41 = memref.load %t_atf[] : memref<f32>
        %42 = memref.load %dy_atf[] : memref<f32>
        %43 = arith.mulf %41, %42 : f32
        %44 = arith.subf %cst_11, %43 : f32
        %45 = arith.cmpf olt, %40, %44 : f32
        %46 = arith.select %45, %40, %44 : f32
        memref.store %46, %gap_atf[] : memref<f32>
        %47 = memref.load %t_atf[] : memref<f32>
        %48 = memref.load %gap_atf[] : memref<f32>
        %49 = arith.mulf %48, %cst_12 : f32
        %50 = arith.addf %47, %49 : f32
        memref.store %50, %t_atf[] : memref<f32>
        %51 = memref.load %steps_at[] : memref<i32>
        %52 = arith.addi %51, %c1_i32 overflow<nsw> : i32
        memref.store %52, %steps_at[] : memref<i32>
        scf.yield
      }
      %53 = memref.load %t_atf[] : memref<f32>
      %54 = memref.load %y_at[] : memref<i32>
      %55 = arith.index_cast %54 : i32 to index
      %56 = arith.index_cast %w : i32 to index
      %57 = arith.muli %55, %56 : index
      %58 = memref.load %x_at[] : memref<i32>
      %59 = arith.index_cast %58 : i32 to index
      %60 = arith.addi %57, %59 : index
      memref.store %53, %O[%60] : memref<?xf32>
      %61 = memref.load %x_at[] : memref<i32>
      %62 = arith.addi %61, %c1_i32 overflow<nsw> : i32
      scf.yield %62 : i32
    }
    memref.store %3, %x_at[] : memref<i32>
    %63 = memref.load %y_at[] : memref<i32>
    %64 = arith.addi %63, %c1_i32 overflow<nsw> : i32
    scf.yield %64 : i32
  }
  memref.store %1, %y_at[] : memref<i32>
  return
}
