// The transfer is done at once, so there is nothing to wait for.
// RUN: hclopt %s -expand-dma | FileCheck %s
// DEFINE: %{run} = --run --arg '[1, 2, 3, 4]' | FileCheck %s --check-prefix=RESULT --match-full-lines
// RUN: hclopt %s %{run}
// RUN: hclopt %s -expand-dma %{run}

func.func @main(%source: memref<4xi32>) -> memref<2xi32> {
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  %target = memref.alloc() : memref<2xi32>
  %tag = memref.alloca() : memref<1xi32>
  // CHECK: scf.for
  // CHECK-NOT: memref.dma_wait
  memref.dma_start %source[%c2], %target[%c0], %c2, %tag[%c0] : memref<4xi32>, memref<2xi32>, memref<1xi32>
  memref.dma_wait %tag[%c0], %c2 : memref<1xi32>
  return %target : memref<2xi32>
}

// RESULT: [3, 4]
