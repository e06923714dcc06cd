// A 5x5 filter over an image.
func.func @filter(%image: memref<1028x1028xf32>, %taps: memref<5x5xf32>, %out: memref<1024x1024xf32>) {
  %zero = arith.constant 0.0 : f32
  affine.for %y = 0 to 1024 {
    affine.for %x = 0 to 1024 {
      affine.store %zero, %out[%y, %x] : memref<1024x1024xf32>
      affine.for %v = 0 to 5 {
        affine.for %u = 0 to 5 {
          %pixel = affine.load %image[%y + %v, %x + %u] : memref<1028x1028xf32>
          %tap = affine.load %taps[%v, %u] : memref<5x5xf32>
          %old = affine.load %out[%y, %x] : memref<1024x1024xf32>
          %term = arith.mulf %pixel, %tap : f32
          %new = arith.addf %old, %term : f32
          affine.store %new, %out[%y, %x] : memref<1024x1024xf32>
        }
      }
    }
  }
  return
}
