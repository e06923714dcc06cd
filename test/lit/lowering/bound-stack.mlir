// Three million iterations share one cell of stack.
// RUN: hclopt %s -bound-stack | FileCheck %s
// DEFINE: %{run} = --run --arg 3000000 | FileCheck %s --check-prefix=RESULT --match-full-lines
// RUN: hclopt %s %{run}
// RUN: hclopt %s -bound-stack %{run}

func.func @main(%n: index) -> index {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  // CHECK: memref.alloca
  // CHECK: scf.for
  %last = scf.for %i = %c0 to %n step %c1 iter_args(%so_far = %c0) -> index {
    %cell = memref.alloca() : memref<index>
    memref.store %i, %cell[] : memref<index>
    %x = memref.load %cell[] : memref<index>
    scf.yield %x : index
  }
  return %last : index
}

// RESULT: 2999999
