// The copy of every second element needs no runtime library.
// RUN: hclopt %s -expand-strided-copies | FileCheck %s
// DEFINE: %{run} = --run --arg '[1, 2, 3, 4]' | FileCheck %s --check-prefix=RESULT --match-full-lines
// RUN: hclopt %s %{run}
// RUN: hclopt %s -expand-strided-copies %{run}

func.func @main(%source: memref<4xi32>) -> memref<2xi32> {
  %even = memref.subview %source[0] [2] [2] : memref<4xi32> to memref<2xi32, strided<[2]>>
  %target = memref.alloc() : memref<2xi32>
  // CHECK-NOT: memref.copy
  // CHECK: memref.load
  memref.copy %even, %target : memref<2xi32, strided<[2]>> to memref<2xi32>
  return %target : memref<2xi32>
}

// RESULT: [1, 3]
