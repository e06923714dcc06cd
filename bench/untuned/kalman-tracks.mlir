// DATA: 2000 500 1000000xf64 1000000xf64
func.func @kernel(%n: i32, %steps: i32, %Z: memref<?xf64>, %X: memref<?xf64>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %cst_2 = arith.constant 0.000000000e+00 : f64
  %x_atf = memref.alloca() : memref<f64>
  %v_atf = memref.alloca() : memref<f64>
  %cst_3 = arith.constant 1.000000000e+00 : f64
  %p_atf = memref.alloca() : memref<f64>
  %cst_4 = arith.constant 1.000000000e-02 : f64
  %cst_5 = arith.constant 5.000000000e-01 : f64
  %gain_atf = memref.alloca() : memref<f64>
  %miss_atf = memref.alloca() : memref<f64>
  %cst_6 = arith.constant 1.000000000e-01 : f64
  %0 = arith.index_cast %n : i32 to index
  scf.for %track = %c0 to %0 step %c1 {
    %1 = arith.index_cast %track : index to i32
    memref.store %cst_2, %x_atf[] : memref<f64>
    memref.store %cst_2, %v_atf[] : memref<f64>
    memref.store %cst_3, %p_atf[] : memref<f64>
    %2 = arith.index_cast %steps : i32 to index
    scf.for %t = %c0 to %2 step %c1 {
      %3 = arith.index_cast %t : index to i32
      %4 = memref.load %x_atf[] : memref<f64>
      %5 = memref.load %v_atf[] : memref<f64>
      %6 = arith.addf %4, %5 : f64
      memref.store %6, %x_atf[] : memref<f64>
      %7 = memref.load %p_atf[] : memref<f64>
      %8 = arith.addf %7, %cst_4 : f64
      memref.store %8, %p_atf[] : memref<f64>
      %9 = memref.load %p_atf[] : memref<f64>
      %10 = memref.load %p_atf[] : memref<f64>
      %11 = arith.addf %10, %cst_5 : f64
      %12 = arith.divf %9, %11 : f64
      memref.store %12, %gain_atf[] : memref<f64>
      %13 = arith.muli %1, %steps overflow<nsw> : i32
      %14 = arith.addi %13, %3 overflow<nsw> : i32
      %15 = arith.index_cast %14 : i32 to index
      %16 = memref.load %Z[%15] : memref<?xf64>
      %17 = memref.load %x_atf[] : memref<f64>
      %18 = arith.subf %16, %17 : f64
      memref.store %18, %miss_atf[] : memref<f64>
      %19 = memref.load %x_atf[] : memref<f64>
      %20 = memref.load %gain_atf[] : memref<f64>
      %21 = memref.load %miss_atf[] : memref<f64>
      %22 = arith.mulf %20, %21 : f64
      %23 = arith.addf %19, %22 : f64
      memref.store %23, %x_atf[] : memref<f64>
      %24 = memref.load %v_atf[] : memref<f64>
      %25 = memref.load %gain_atf[] : memref<f64>
      %26 = arith.mulf %cst_6, %25 : f64
      %27 = memref.load %miss_atf[] : memref<f64>
      %28 = arith.mulf %26, %27 : f64
      %29 = arith.addf %24, %28 : f64
      memref.store %29, %v_atf[] : memref<f64>
      %30 = memref.load %gain_atf[] : memref<f64>
      %31 = arith.subf %cst_3, %30 : f64
      %32 = memref.load %p_atf[] : memref<f64>
      %33 = arith.mulf %31, %32 : f64
      memref.store %33, %p_atf[] : memref<f64>
      %34 = memref.load %x_atf[] : memref<f64>
      %35 = arith.muli %1, %steps overflow<nsw> : i32
      %36 = arith.addi %35, %3 overflow<nsw> : i32
      %37 = arith.index_cast %36 : i32 to index
      memref.store %34, %X[%37] : memref<?xf64>
    }
  }
  return
}
