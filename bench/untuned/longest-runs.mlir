// DATA: 8000 300 2400000xu8<4 8000xi32
func.func @kernel(%n: i32, %m: i32, %T: memref<?xi8>, %O: memref<?xi32>) {
  %c0_i32 = arith.constant 0 : i32
  %c1_i32 = arith.constant 1 : i32
  %run_at = memref.alloca() : memref<i32>
  %longest_at = memref.alloca() : memref<i32>
  scf.for %line = %c0_i32 to %n step %c1_i32 : i32 {
    memref.store %c1_i32, %run_at[] : memref<i32>
    memref.store %c1_i32, %longest_at[] : memref<i32>
    scf.for %k = %c1_i32 to %m step %c1_i32 : i32 {
      %0 = arith.muli %line, %m overflow<nsw> : i32
      %1 = arith.addi %0, %k overflow<nsw> : i32
      %2 = arith.index_cast %1 : i32 to index
      %3 = memref.load %T[%2] : memref<?xi8>
      %4 = arith.muli %line, %m overflow<nsw> : i32
      %5 = arith.subi %k, %c1_i32 overflow<nsw> : i32
      %6 = arith.addi %4, %5 overflow<nsw> : i32
      %7 = arith.index_cast %6 : i32 to index
      %8 = memref.load %T[%7] : memref<?xi8>
      %9 = arith.extui %3 : i8 to i32
      %10 = arith.extui %8 : i8 to i32
      %11 = arith.cmpi eq, %9, %10 : i32
      scf.if %11 {
        %12 = memref.load %run_at[] : memref<i32>
        %13 = arith.addi %12, %c1_i32 overflow<nsw> : i32
        memref.store %13, %run_at[] : memref<i32>
        %14 = memref.load %longest_at[] : memref<i32>
        %15 = memref.load %run_at[] : memref<i32>
        %16 = arith.cmpi sgt, %14, %15 : i32
        %17 = arith.select %16, %14, %15 : i32
        memref.store %17, %longest_at[] : memref<i32>
      } else {
        memref.store %c1_i32, %run_at[] : memref<i32>
      }
    }
    %18 = memref.load %longest_at[] : memref<i32>
    %19 = arith.index_cast %line : i32 to index
    memref.store %18, %O[%19] : memref<?xi32>
  }
  return
}
