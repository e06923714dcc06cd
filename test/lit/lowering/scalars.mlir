// RUN: hclopt %s --run --arg 7 --arg '[3, 4]' --arg '[5]' | FileCheck %s --match-full-lines

// CHECK: 2
// CHECK-NEXT: 1
// CHECK-NEXT: 3
// CHECK-NEXT: 3.5
// CHECK-NEXT: [-7.0, 24.0]
// CHECK-NEXT: [5.0]
// CHECK-NEXT: 7
func.func @main(%n: index, %z: complex<f32>, %m: memref<1xf32>)
    -> (index, index, index, f32, complex<f32>, memref<1xf32>, index) {
  %c0 = index.constant 0
  %c3 = index.constant 3
  %row, %column = affine.delinearize_index %n into (4, 3) : index, index
  %up = index.ceildivs %n, %c3
  %size = complex.abs %z : complex<f32>
  %low = arith.constant 0.0 : f32
  %high = arith.constant 3.5 : f32
  %clamped = math.clampf %size to [%low, %high] : f32
  %square = complex.mul %z, %z : complex<f32>
  %old = memref.atomic_rmw maximumf %clamped, %m[%c0] : (f32, memref<1xf32>) -> f32
  %turned = memref.alloc() : memref<2x3xindex, strided<[1, 2], offset: 1>>
  affine.store %n, %turned[1, 2] : memref<2x3xindex, strided<[1, 2], offset: 1>>
  %back = affine.load %turned[1, 2] : memref<2x3xindex, strided<[1, 2], offset: 1>>
  memref.dealloc %turned : memref<2x3xindex, strided<[1, 2], offset: 1>>
  return %row, %column, %up, %clamped, %square, %m, %back : index, index, index, f32, complex<f32>, memref<1xf32>, index
}
