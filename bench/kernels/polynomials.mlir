// Horner's rule at many points.
func.func @polynomials(%x: memref<400000xf32>, %factors: memref<24xf32>, %y: memref<400000xf32>) {
  %c0_0 = arith.constant 0.0 : f32
  affine.for %i = 0 to 400000 {
    %total = memref.alloca() : memref<f32>
    affine.store %c0_0, %total[] : memref<f32>
    affine.for %k = 0 to 24 {
      %1 = affine.load %total[] : memref<f32>
      %2 = affine.load %x[%i] : memref<400000xf32>
      %3 = arith.mulf %1, %2 : f32
      %4 = affine.load %factors[%k] : memref<24xf32>
      %5 = arith.addf %3, %4 : f32
      affine.store %5, %total[] : memref<f32>
    }
    %6 = affine.load %total[] : memref<f32>
    affine.store %6, %y[%i] : memref<400000xf32>
  }
  return
}
