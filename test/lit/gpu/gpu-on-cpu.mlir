// A kernel without barriers becomes plain loops.
// RUN: hclopt %s --pipeline=gpu-on-cpu | FileCheck %s
// DEFINE: %{run} = --run --arg '[0,0]' | FileCheck %s --check-prefix=RESULT --match-full-lines
// RUN: hclopt %s %{run}
// RUN: hclopt %s --pipeline=gpu-on-cpu %{run}

// CHECK-COUNT-6: scf.for
// CHECK-NEXT: call @main_kernel.main_kernel
func.func @main(%a: memref<2xindex>) -> memref<2xindex> {
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c2, %sy = %c1, %sz = %c1) {
    memref.store %tx, %a[%tx] : memref<2xindex>
    gpu.terminator
  }
  return %a : memref<2xindex>
}

// RESULT: [0, 1]
