// A hundred iterations take four blocks of 32 threads.
// RUN: hclopt %s -launch-parallel-loops=block-size=32 | FileCheck %s

func.func @clear(%m: memref<100xindex>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c100 = arith.constant 100 : index
  // CHECK: gpu.launch
  // CHECK: memref.store
  scf.parallel (%i) = (%c0) to (%c100) step (%c1) {
    memref.store %i, %m[%i] : memref<100xindex>
  }
  return
}
