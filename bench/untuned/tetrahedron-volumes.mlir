// DATA: 30000x3xf64 200000x4xi32<30000 200000xf64
func.func @kernel(%P: memref<30000x3xf64>, %T: memref<200000x4xi32>, %O: memref<200000xf64>) {
  %E = memref.alloca() : memref<3x3xf64>
  %cst_0 = arith.constant 6.000000000e+00 : f64
  affine.for %t = 0 to 200000 {
    affine.for %edge = 0 to 3 {
      affine.for %c = 0 to 3 {
        %0 = affine.load %T[%t, %edge + 1] : memref<200000x4xi32>
        %1 = arith.index_cast %0 : i32 to index
        %2 = arith.index_cast %c : index to i32
        %3 = arith.index_cast %2 : i32 to index
        %4 = memref.load %P[%1, %3] : memref<30000x3xf64>
        %5 = affine.load %T[%t, 0] : memref<200000x4xi32>
        %6 = arith.index_cast %5 : i32 to index
        %7 = arith.index_cast %c : index to i32
        %8 = arith.index_cast %7 : i32 to index
        %9 = memref.load %P[%6, %8] : memref<30000x3xf64>
        %10 = arith.subf %4, %9 : f64
        affine.store %10, %E[%edge, %c] : memref<3x3xf64>
      }
    }
    %11 = affine.load %E[0, 0] : memref<3x3xf64>
    %12 = affine.load %E[1, 1] : memref<3x3xf64>
    %13 = affine.load %E[2, 2] : memref<3x3xf64>
    %14 = arith.mulf %12, %13 : f64
    %15 = affine.load %E[1, 2] : memref<3x3xf64>
    %16 = affine.load %E[2, 1] : memref<3x3xf64>
    %17 = arith.mulf %15, %16 : f64
    %18 = arith.subf %14, %17 : f64
    %19 = arith.mulf %11, %18 : f64
    %20 = affine.load %E[0, 1] : memref<3x3xf64>
    %21 = affine.load %E[1, 0] : memref<3x3xf64>
    %22 = affine.load %E[2, 2] : memref<3x3xf64>
    %23 = arith.mulf %21, %22 : f64
    %24 = affine.load %E[1, 2] : memref<3x3xf64>
    %25 = affine.load %E[2, 0] : memref<3x3xf64>
    %26 = arith.mulf %24, %25 : f64
    %27 = arith.subf %23, %26 : f64
    %28 = arith.mulf %20, %27 : f64
    %29 = arith.subf %19, %28 : f64
    %30 = affine.load %E[0, 2] : memref<3x3xf64>
    %31 = affine.load %E[1, 0] : memref<3x3xf64>
    %32 = affine.load %E[2, 1] : memref<3x3xf64>
    %33 = arith.mulf %31, %32 : f64
    %34 = affine.load %E[1, 1] : memref<3x3xf64>
    %35 = affine.load %E[2, 0] : memref<3x3xf64>
    %36 = arith.mulf %34, %35 : f64
    %37 = arith.subf %33, %36 : f64
    %38 = arith.mulf %30, %37 : f64
    %39 = arith.addf %29, %38 : f64
    %40 = math.absf %39 : f64
    %41 = arith.divf %40, %cst_0 : f64
    affine.store %41, %O[%t] : memref<200000xf64>
  }
  return
}
