// A CPU has one memory.
// RUN: hclopt %s -drop-memory-spaces | FileCheck %s
// DEFINE: %{run} = --run --arg 7 | FileCheck %s --check-prefix=RESULT --match-full-lines
// RUN: hclopt %s %{run}
// RUN: hclopt %s -drop-memory-spaces %{run}

func.func @main(%x: i32) -> i32 {
  // CHECK: memref.alloc() : memref<i32>
  %cell = memref.alloc() : memref<i32, 3>
  memref.store %x, %cell[] : memref<i32, 3>
  %y = memref.load %cell[] : memref<i32, 3>
  return %y : i32
}

// RESULT: 7
