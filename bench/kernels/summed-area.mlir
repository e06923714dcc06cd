// A summed-area table.
func.func @summed_area(%image: memref<2000x2000xi8>, %sums: memref<2001x2001xi32>) {
  affine.for %y = 0 to 2000 {
    affine.for %x = 0 to 2000 {
      %1 = affine.load %image[%y, %x] : memref<2000x2000xi8>
      %2 = arith.extui %1 : i8 to i32
      %3 = affine.load %sums[%y, %x + 1] : memref<2001x2001xi32>
      %4 = arith.addi %2, %3 : i32
      %5 = affine.load %sums[%y + 1, %x] : memref<2001x2001xi32>
      %6 = arith.addi %4, %5 : i32
      %7 = affine.load %sums[%y, %x] : memref<2001x2001xi32>
      %8 = arith.subi %6, %7 : i32
      affine.store %8, %sums[%y + 1, %x + 1] : memref<2001x2001xi32>
    }
  }
  return
}
