// DATA: 3000000 6000000xu8<103 3000000xu8
func.func @kernel(%n: i32, %T: memref<?xi8>, %O: memref<?xi8>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2_i32 = arith.constant 2 : i32
  %c1_i32 = arith.constant 1 : i32
  %c58_i32 = arith.constant 58 : i32
  %c48_i32 = arith.constant 48 : i32
  %c32_i32 = arith.constant 32 : i32
  %c87_i32 = arith.constant 87 : i32
  %c4_i32 = arith.constant 4 : i32
  %c15_i32 = arith.constant 15 : i32
  %0 = arith.index_cast %n : i32 to index
  scf.for %i = %c0 to %0 step %c1 {
    %1 = arith.index_cast %i : index to i32
    %2 = arith.muli %c2_i32, %1 overflow<nsw> : i32
    %3 = arith.index_cast %2 : i32 to index
    %4 = memref.load %T[%3] : memref<?xi8>
    %5 = arith.extui %4 : i8 to i32
    %6 = arith.muli %c2_i32, %1 overflow<nsw> : i32
    %7 = arith.addi %6, %c1_i32 overflow<nsw> : i32
    %8 = arith.index_cast %7 : i32 to index
    %9 = memref.load %T[%8] : memref<?xi8>
    %10 = arith.extui %9 : i8 to i32
    %11 = arith.cmpi slt, %5, %c58_i32 : i32
    %12 = arith.subi %5, %c48_i32 overflow<nsw> : i32
    %13 = arith.ori %5, %c32_i32 : i32
    %14 = arith.subi %13, %c87_i32 overflow<nsw> : i32
    %15 = arith.select %11, %12, %14 : i32
    %16 = arith.shli %15, %c4_i32 : i32
    %17 = arith.cmpi slt, %10, %c58_i32 : i32
    %18 = arith.subi %10, %c48_i32 overflow<nsw> : i32
    %19 = arith.ori %10, %c32_i32 : i32
    %20 = arith.subi %19, %c87_i32 overflow<nsw> : i32
    %21 = arith.select %17, %18, %20 : i32
    %22 = arith.andi %21, %c15_i32 : i32
    %23 = arith.ori %16, %22 : i32
    %24 = arith.trunci %23 : i32 to i8
    %25 = arith.index_cast %1 : i32 to index
    memref.store %24, %O[%25] : memref<?xi8>
  }
  return
}
