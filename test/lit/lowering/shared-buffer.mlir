// A tensor keeps its value when the buffer that it came from changes.
// RUN: hclopt %s --run --arg '[1, 2]' --arg 9 | FileCheck %s --match-full-lines

// CHECK: [1, 2]
// CHECK-NEXT: [9, 2]
func.func @main(%m: memref<?xi32>, %x: i32) -> (tensor<?xi32>, memref<?xi32>) {
  %before = bufferization.to_tensor %m : memref<?xi32> to tensor<?xi32>
  affine.store %x, %m[0] : memref<?xi32>
  return %before, %m : tensor<?xi32>, memref<?xi32>
}
