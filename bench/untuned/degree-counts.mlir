// DATA: 50000 2000000 2000000xi32<50000 2000000xi32<50000 50000xi32<1
func.func @kernel(%n: i32, %m: i32, %F: memref<?xi32>, %T: memref<?xi32>, %D: memref<?xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c1_i32 = arith.constant 1 : i32
  %0 = arith.index_cast %m : i32 to index
  scf.for %e = %c0 to %0 step %c1 {
    %1 = arith.index_cast %e : index to i32
    %2 = arith.index_cast %1 : i32 to index
    %3 = memref.load %F[%2] : memref<?xi32>
    %4 = arith.index_cast %1 : i32 to index
    %5 = memref.load %T[%4] : memref<?xi32>
    %6 = arith.cmpi ne, %3, %5 : i32
    scf.if %6 {
      %7 = arith.index_cast %1 : i32 to index
      %8 = memref.load %F[%7] : memref<?xi32>
      %9 = arith.index_cast %8 : i32 to index
      %10 = memref.load %D[%9] : memref<?xi32>
      %11 = arith.addi %10, %c1_i32 overflow<nsw> : i32
      %12 = arith.index_cast %1 : i32 to index
      %13 = memref.load %F[%12] : memref<?xi32>
      %14 = arith.index_cast %13 : i32 to index
      memref.store %11, %D[%14] : memref<?xi32>
      %15 = arith.index_cast %1 : i32 to index
      %16 = memref.load %T[%15] : memref<?xi32>
      %17 = arith.index_cast %16 : i32 to index
      %18 = memref.load %D[%17] : memref<?xi32>
      %19 = arith.addi %18, %c1_i32 overflow<nsw> : i32
      %20 = arith.index_cast %1 : i32 to index
      %21 = memref.load %T[%20] : memref<?xi32>
      %22 = arith.index_cast %21 : i32 to index
      memref.store %19, %D[%22] : memref<?xi32>
    }
  }
  return
}
