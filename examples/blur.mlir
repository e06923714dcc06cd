func.func @top(%in: memref<2x5xi32>) -> memref<2x3xi32> {
  %out = memref.alloc() : memref<2x3xi32>
  affine.for %i = 0 to 2 {
    affine.for %j = 0 to 3 {
      %left = affine.load %in[%i, %j] : memref<2x5xi32>
      %right = affine.load %in[%i, %j + 2] : memref<2x5xi32>
      %sum = arith.addi %left, %right : i32
      affine.store %sum, %out[%i, %j] : memref<2x3xi32>
    } {loop_name = "j"}
  } {loop_name = "i", op_name = "blur"}
  %blur = hcl.create_op_handle "blur"
  %j = hcl.create_loop_handle %blur, "j"
  %window = hcl.reuse_at(%in : memref<2x5xi32>, %j) -> memref<3xi32>
  hcl.pipeline(%j, 1)
  return %out : memref<2x3xi32>
}
