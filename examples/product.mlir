// c += a * b, in the textbook order.
func.func @product(%a: memref<384x512xf32>, %b: memref<512x448xf32>, %c: memref<384x448xf32>) {
  affine.for %i = 0 to 384 {
    affine.for %j = 0 to 448 {
      affine.for %k = 0 to 512 {
        %x = affine.load %a[%i, %k] : memref<384x512xf32>
        %y = affine.load %b[%k, %j] : memref<512x448xf32>
        %old = affine.load %c[%i, %j] : memref<384x448xf32>
        %term = arith.mulf %x, %y : f32
        %new = arith.addf %old, %term : f32
        affine.store %new, %c[%i, %j] : memref<384x448xf32>
      }
    }
  }
  return
}
