// DATA: 30000 8 40000 30 240000xi32<30000 40000xi32
func.func @kernel(%n: i32, %d: i32, %walks: i32, %steps: i32, %N: memref<?xi32>, %O: memref<?xi32>) {
  %c0_i32 = arith.constant 0 : i32
  %c1_i32 = arith.constant 1 : i32
  %c747_i32 = arith.constant 747 : i32
  %c13_i32 = arith.constant 13 : i32
  %c17_i32 = arith.constant 17 : i32
  %c5_i32 = arith.constant 5 : i32
  %c4_i32 = arith.constant 4 : i32
  scf.for %k = %c0_i32 to %walks step %c1_i32 : i32 {
    %0 = arith.muli %k, %c747_i32 overflow<nsw> : i32
    %1 = arith.addi %0, %c1_i32 overflow<nsw> : i32
    %2 = arith.remsi %k, %n : i32
    %3, %4 = scf.for %t = %c0_i32 to %steps step %c1_i32 iter_args(%state_5 = %1, %v_6 = %2) -> (i32, i32) : i32 {
      %7 = arith.shli %state_5, %c13_i32 : i32
      %8 = arith.xori %state_5, %7 : i32
      %9 = arith.shrui %8, %c17_i32 : i32
      %10 = arith.xori %8, %9 : i32
      %11 = arith.shli %10, %c5_i32 : i32
      %12 = arith.xori %10, %11 : i32
      %13 = arith.muli %v_6, %d overflow<nsw> : i32
      %14 = arith.shrui %12, %c4_i32 : i32
      %15 = arith.remui %14, %d : i32
      %16 = arith.addi %13, %15 : i32
      %17 = arith.index_castui %16 : i32 to index
      %18 = memref.load %N[%17] : memref<?xi32>
      scf.yield %12, %18 : i32, i32
    }
    %19 = arith.index_cast %k : i32 to index
    memref.store %4, %O[%19] : memref<?xi32>
  }
  return
}
