// RUN: hclopt %s | FileCheck %s

// CHECK-LABEL: @between_the_two
func.func @between_the_two(%m: memref<4xf32>, %t: tensor<4xf32>) {
  // CHECK-NEXT: bufferization.to_tensor %arg0 : memref<4xf32> to tensor<4xf32>
  %0 = memref.tensor_load %m : memref<4xf32>
  // CHECK-NEXT: bufferization.to_tensor %arg0 restrict : memref<4xf32> to tensor<4xf32>
  %1 = bufferization.to_tensor %m restrict : memref<4xf32>
  // CHECK-NEXT: bufferization.to_buffer %arg1 : tensor<4xf32> to memref<4xf32>
  %2 = memref.buffer_cast %t : memref<4xf32>
  // CHECK-NEXT: bufferization.to_buffer %arg1 : tensor<4xf32> to memref<4xf32>
  %3 = bufferization.to_memref %t : tensor<4xf32> to memref<4xf32>
  // CHECK-NEXT: bufferization.materialize_in_destination %arg1 in writable %arg0
  memref.tensor_store %t, %m : memref<4xf32>
  return
}

// CHECK-LABEL: @buffers
func.func @buffers(%m: memref<4xf32>, %n: index) {
  // CHECK-NEXT: to memref<4xf32, strided<[?], offset: ?>>
  %0 = memref.cast %m : memref<4xf32> to memref<4xf32, offset: ?, strides: [?]>
  // CHECK-NEXT: memref.alloc(%arg1) : memref<?xf32>
  %1 = "memref.alloc"(%n) {odsOperandSegmentSizes = array<i32: 1, 0>} : (index) -> memref<?xf32>
  // CHECK-NEXT: memref.copy %arg0, %arg0 : memref<4xf32> to memref<4xf32>
  linalg.copy(%m, %m) : memref<4xf32>, memref<4xf32>
  return
}

// CHECK-LABEL: @tensors
func.func @tensors(%t: tensor<4xf32>, %x: f32, %n: index, %tiles: tensor<2x2xf32>) {
  // CHECK-NEXT: tensor.empty(%arg2) : tensor<?x4xf32>
  %0 = linalg.init_tensor [%n, 4] : tensor<?x4xf32>
  // CHECK-NEXT: linalg.pack %arg0 inner_dims_pos = [0] inner_tiles = [2] into %arg3
  %1 = tensor.pack %t inner_dims_pos = [0] inner_tiles = [2] into %tiles : tensor<4xf32> -> tensor<2x2xf32>
  // CHECK-NEXT: tensor.pad %arg0 low[1] high[0]
  // CHECK:        tensor.yield %arg1 : f32
  %2 = linalg.pad_tensor %t low[1] high[0] {
  ^bb0(%i: index):
    linalg.yield %x : f32
  } : tensor<4xf32> to tensor<5xf32>
  return
}

// The extents that expand_shape now has to be told are computed before it.
// CHECK-LABEL: @expand
// CHECK:      %[[ALL:.*]] = tensor.dim %arg0, %c0
// CHECK:      %[[ROWS:.*]] = arith.divui %[[ALL]], %c2
// CHECK-NEXT: tensor.expand_shape %arg0 {{.*}} output_shape [%[[ROWS]], 2]
func.func @expand(%t: tensor<?xf32>) {
  %0 = tensor.expand_shape %t [[0, 1]] : tensor<?xf32> into tensor<?x2xf32>
  return
}
