// Multiplies a matrix by a vector, four columns at a time.
func.func @top(%A: memref<64x128xf32>, %x: memref<128xf32>, %y: memref<64xf32>) {
  affine.for %i = 0 to 64 {
    affine.for %j = 0 to 128 {
      %a = affine.load %A[%i, %j] : memref<64x128xf32>
      %b = affine.load %x[%j] : memref<128xf32>
      %old = affine.load %y[%i] : memref<64xf32>
      %product = arith.mulf %a, %b : f32
      %new = arith.addf %old, %product : f32
      affine.store %new, %y[%i] : memref<64xf32>
    } {loop_name = "j", pipeline_ii = 1 : i32, unroll = 4 : i32}
  } {loop_name = "i", op_name = "S"}
  return
}
