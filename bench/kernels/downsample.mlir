// Halves an image with a 3x3 filter, in two passes.
func.func @downsample(%image: memref<2049x2049xf32>, %half: memref<1024x1024xf32>) {
  %c2_0 = arith.constant 2.0 : f32
  %c0_0625 = arith.constant 0.0625 : f32
  %rows = memref.alloc() : memref<2049x1024xf32>
  affine.for %y = 0 to 2049 {
    affine.for %x = 0 to 1024 {
      %1 = affine.load %image[%y, %x * 2] : memref<2049x2049xf32>
      %2 = affine.load %image[%y, %x * 2 + 1] : memref<2049x2049xf32>
      %3 = arith.mulf %2, %c2_0 : f32
      %4 = arith.addf %1, %3 : f32
      %5 = affine.load %image[%y, %x * 2 + 2] : memref<2049x2049xf32>
      %6 = arith.addf %4, %5 : f32
      affine.store %6, %rows[%y, %x] : memref<2049x1024xf32>
    }
  }
  affine.for %y = 0 to 1024 {
    affine.for %x = 0 to 1024 {
      %7 = affine.load %rows[%y * 2, %x] : memref<2049x1024xf32>
      %8 = affine.load %rows[%y * 2 + 1, %x] : memref<2049x1024xf32>
      %9 = arith.mulf %8, %c2_0 : f32
      %10 = arith.addf %7, %9 : f32
      %11 = affine.load %rows[%y * 2 + 2, %x] : memref<2049x1024xf32>
      %12 = arith.addf %10, %11 : f32
      %13 = arith.mulf %12, %c0_0625 : f32
      affine.store %13, %half[%y, %x] : memref<1024x1024xf32>
    }
  }
  memref.dealloc %rows : memref<2049x1024xf32>
  return
}
