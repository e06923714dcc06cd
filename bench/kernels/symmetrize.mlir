// b = a + transpose(a), which walks a by rows and by columns at once.
func.func @symmetrize(%a: memref<2000x2000xf64>, %b: memref<2000x2000xf64>) {
  affine.for %i = 0 to 2000 {
    affine.for %j = 0 to 2000 {
      %x = affine.load %a[%i, %j] : memref<2000x2000xf64>
      %y = affine.load %a[%j, %i] : memref<2000x2000xf64>
      %sum = arith.addf %x, %y : f64
      affine.store %sum, %b[%i, %j] : memref<2000x2000xf64>
    }
  }
  return
}
