func.func @transpose(%in: memref<2x3xi32>, %out: memref<3x2xi32>) {
  %turned = memref.transpose %in (i, j) -> (j, i) : memref<2x3xi32> to memref<3x2xi32, strided<[1, 3]>>
  memref.copy %turned, %out : memref<3x2xi32, strided<[1, 3]>> to memref<3x2xi32>
  return
}
