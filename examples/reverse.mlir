// Reverses an array through workgroup memory, but lacks the barrier between the two halves.
!tile = memref<4xi32, #gpu.address_space<workgroup>>
func.func @main(%a: memref<4xi32>) -> memref<4xi32> {
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %c4 = arith.constant 4 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%t, %ty, %tz) in (%sx = %c4, %sy = %c1, %sz = %c1) workgroup(%tile: !tile) {
    %x = memref.load %a[%t] : memref<4xi32>
    memref.store %x, %tile[%t] : !tile
    // gpu.barrier
    %mirror = arith.subi %c3, %t : index
    %y = memref.load %tile[%mirror] : !tile
    memref.store %y, %a[%t] : memref<4xi32>
    gpu.terminator
  }
  return %a : memref<4xi32>
}
