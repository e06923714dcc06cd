// A launch becomes a kernel in PTX, with no GPU at hand.
// RUN: hclopt %s --pipeline=lower-nvvm -check-nvvm-lowered -embed-ptx | FileCheck %s

// CHECK: gpu.launch_func
// CHECK: gpu.binary {{.*}}.entry number_kernel
func.func @number(%m: memref<32xindex>) {
  %c1 = arith.constant 1 : index
  %c32 = arith.constant 32 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c32, %sy = %c1, %sz = %c1) {
    memref.store %tx, %m[%tx] : memref<32xindex>
    gpu.terminator
  }
  return
}
