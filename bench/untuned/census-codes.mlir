// DATA: 720 1280 921600xu8<256 921600xu32
func.func @kernel(%h: i32, %w: i32, %A: memref<?xi8>, %O: memref<?xi32>) {
  %c2_i32 = arith.constant 2 : i32
  %c1_i32 = arith.constant 1 : i32
  %c0_i32 = arith.constant 0 : i32
  %code_at_u32 = memref.alloca() : memref<i32>
  %c5_i32 = arith.constant 5 : i32
  %0 = arith.subi %h, %c2_i32 overflow<nsw> : i32
  scf.for %y = %c2_i32 to %0 step %c1_i32 : i32 {
    %1 = arith.subi %w, %c2_i32 overflow<nsw> : i32
    scf.for %x = %c2_i32 to %1 step %c1_i32 : i32 {
      memref.store %c0_i32, %code_at_u32[] : memref<i32>
      scf.for %dy = %c0_i32 to %c5_i32 step %c1_i32 : i32 {
        scf.for %dx = %c0_i32 to %c5_i32 step %c1_i32 : i32 {
          %2 = memref.load %code_at_u32[] : memref<i32>
          %3 = arith.shli %2, %c1_i32 : i32
          memref.store %3, %code_at_u32[] : memref<i32>
          %4 = arith.addi %y, %dy overflow<nsw> : i32
          %5 = arith.subi %4, %c2_i32 overflow<nsw> : i32
          %6 = arith.muli %5, %w overflow<nsw> : i32
          %7 = arith.addi %x, %dx overflow<nsw> : i32
          %8 = arith.subi %7, %c2_i32 overflow<nsw> : i32
          %9 = arith.addi %6, %8 overflow<nsw> : i32
          %10 = arith.index_cast %9 : i32 to index
          %11 = memref.load %A[%10] : memref<?xi8>
          %12 = arith.muli %y, %w overflow<nsw> : i32
          %13 = arith.addi %12, %x overflow<nsw> : i32
          %14 = arith.index_cast %13 : i32 to index
          %15 = memref.load %A[%14] : memref<?xi8>
          %16 = arith.extui %11 : i8 to i32
          %17 = arith.extui %15 : i8 to i32
          %18 = arith.cmpi slt, %16, %17 : i32
          scf.if %18 {
            %19 = memref.load %code_at_u32[] : memref<i32>
            %20 = arith.ori %19, %c1_i32 : i32
            memref.store %20, %code_at_u32[] : memref<i32>
          }
        }
      }
      %21 = memref.load %code_at_u32[] : memref<i32>
      %22 = arith.muli %y, %w overflow<nsw> : i32
      %23 = arith.addi %22, %x overflow<nsw> : i32
      %24 = arith.index_cast %23 : i32 to index
      memref.store %21, %O[%24] : memref<?xi32>
    }
  }
  return
}
