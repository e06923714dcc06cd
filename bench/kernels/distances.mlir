// The squared distance from each point to each centre, with scf loops that carry the sum.
func.func @distances(%points: memref<2000x64xf32>, %centres: memref<300x64xf32>, %out: memref<2000x300xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c64 = arith.constant 64 : index
  %c300 = arith.constant 300 : index
  %c2000 = arith.constant 2000 : index
  %zero = arith.constant 0.0 : f32
  scf.for %p = %c0 to %c2000 step %c1 {
    scf.for %c = %c0 to %c300 step %c1 {
      %total = scf.for %d = %c0 to %c64 step %c1 iter_args(%sum = %zero) -> f32 {
        %x = memref.load %points[%p, %d] : memref<2000x64xf32>
        %y = memref.load %centres[%c, %d] : memref<300x64xf32>
        %gap = arith.subf %x, %y : f32
        %square = arith.mulf %gap, %gap : f32
        %next = arith.addf %sum, %square : f32
        scf.yield %next : f32
      }
      memref.store %total, %out[%p, %c] : memref<2000x300xf32>
    }
  }
  return
}
