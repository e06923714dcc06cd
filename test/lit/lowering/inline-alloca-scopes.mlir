// The scope's body takes its place, and gives its stack back.
// RUN: hclopt %s -inline-alloca-scopes | FileCheck %s
// DEFINE: %{run} = --run --arg 7 | FileCheck %s --check-prefix=RESULT --match-full-lines
// RUN: hclopt %s %{run}
// RUN: hclopt %s -inline-alloca-scopes %{run}

func.func @main(%x: i32) -> i32 {
  // CHECK: llvm.intr.stacksave
  // CHECK: llvm.intr.stackrestore
  %n = arith.index_cast %x : i32 to index
  %c0 = arith.constant 0 : index
  %y = memref.alloca_scope -> i32 {
    %cells = memref.alloca(%n) : memref<?xi32>
    memref.store %x, %cells[%c0] : memref<?xi32>
    %held = memref.load %cells[%c0] : memref<?xi32>
    memref.alloca_scope.return %held : i32
  }
  return %y : i32
}

// RESULT: 7
