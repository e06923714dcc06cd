// Levenshtein's distance.
func.func @edit_distance(%a: memref<3000xi8>, %b: memref<2000xi8>, %d: memref<3001x2001xi32>) {
  %c1 = arith.constant 1 : i32
  %c0 = arith.constant 0 : i32
  affine.for %i = 1 to 3001 {
    affine.for %j = 1 to 2001 {
      %1 = affine.load %d[%i - 1, %j] : memref<3001x2001xi32>
      %2 = affine.load %d[%i, %j - 1] : memref<3001x2001xi32>
      %3 = arith.minsi %1, %2 : i32
      %4 = arith.addi %3, %c1 : i32
      %5 = affine.load %d[%i - 1, %j - 1] : memref<3001x2001xi32>
      %6 = affine.load %a[%i - 1] : memref<3000xi8>
      %7 = arith.extsi %6 : i8 to i32
      %8 = affine.load %b[%j - 1] : memref<2000xi8>
      %9 = arith.extsi %8 : i8 to i32
      %10 = arith.cmpi eq, %7, %9 : i32
      %11 = arith.select %10, %c0, %c1 : i32
      %12 = arith.addi %5, %11 : i32
      %13 = arith.minsi %4, %12 : i32
      affine.store %13, %d[%i, %j] : memref<3001x2001xi32>
    }
  }
  return
}
