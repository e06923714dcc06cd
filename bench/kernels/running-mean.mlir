// A recursive filter along each row.
func.func @running_mean(%signal: memref<1024x4096xf32>, %smooth: memref<1024x4097xf32>) {
  %c0_875 = arith.constant 0.875 : f32
  %c0_125 = arith.constant 0.125 : f32
  affine.for %i = 0 to 1024 {
    affine.for %j = 0 to 4096 {
      %1 = affine.load %smooth[%i, %j] : memref<1024x4097xf32>
      %2 = arith.mulf %1, %c0_875 : f32
      %3 = affine.load %signal[%i, %j] : memref<1024x4096xf32>
      %4 = arith.mulf %3, %c0_125 : f32
      %5 = arith.addf %2, %4 : f32
      affine.store %5, %smooth[%i, %j + 1] : memref<1024x4097xf32>
    }
  }
  return
}
