// From interleaved bytes to planes of reals.
func.func @planes(%pixels: memref<1080x1920x4xi8>, %planes: memref<3x1080x1920xf32>) {
  %c0_0078125 = arith.constant 0.0078125 : f32
  %c1_0 = arith.constant 1.0 : f32
  affine.for %c = 0 to 3 {
    affine.for %y = 0 to 1080 {
      affine.for %x = 0 to 1920 {
        %1 = affine.load %pixels[%y, %x, %c] : memref<1080x1920x4xi8>
        %2 = arith.extui %1 : i8 to i32
        %3 = arith.sitofp %2 : i32 to f32
        %4 = arith.mulf %3, %c0_0078125 : f32
        %5 = arith.subf %4, %c1_0 : f32
        affine.store %5, %planes[%c, %y, %x] : memref<3x1080x1920xf32>
      }
    }
  }
  return
}
