// A tensor keeps its value when the buffer that it was read from changes.
// RUN: hclopt %s -copy-shared-tensors | FileCheck %s
// DEFINE: %{run} = --run --arg '[1, 2]' | FileCheck %s --check-prefix=RESULT --match-full-lines
// RUN: hclopt %s %{run}
// RUN: hclopt %s -copy-shared-tensors %{run}

func.func @main(%buffer: memref<2xi32>) -> i32 {
  %c0 = arith.constant 0 : index
  %nine = arith.constant 9 : i32
  // CHECK: %[[VIEW:.*]] = bufferization.to_tensor
  // CHECK: bufferization.alloc_tensor() copy(%[[VIEW]])
  %before = bufferization.to_tensor %buffer : memref<2xi32> to tensor<2xi32>
  memref.store %nine, %buffer[%c0] : memref<2xi32>
  %first = tensor.extract %before[%c0] : tensor<2xi32>
  return %first : i32
}

// RESULT: 1
