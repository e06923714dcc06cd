// Sums of absolute differences, for each place of a block in a frame.
func.func @block_matching(%frame: memref<272x1056xi8>, %block: memref<16x16xi8>, %cost: memref<256x1040xi32>) {
  %c0 = arith.constant 0 : i32
  affine.for %y = 0 to 256 {
    affine.for %x = 0 to 1040 {
      %total = memref.alloca() : memref<i32>
      affine.store %c0, %total[] : memref<i32>
      affine.for %v = 0 to 16 {
        affine.for %u = 0 to 16 {
          %1 = affine.load %total[] : memref<i32>
          %2 = affine.load %frame[%y + %v, %x + %u] : memref<272x1056xi8>
          %3 = arith.extui %2 : i8 to i32
          %4 = affine.load %block[%v, %u] : memref<16x16xi8>
          %5 = arith.extui %4 : i8 to i32
          %6 = arith.subi %3, %5 : i32
          %7 = math.absi %6 : i32
          %8 = arith.addi %1, %7 : i32
          affine.store %8, %total[] : memref<i32>
        }
      }
      %9 = affine.load %total[] : memref<i32>
      affine.store %9, %cost[%y, %x] : memref<256x1040xi32>
    }
  }
  return
}
