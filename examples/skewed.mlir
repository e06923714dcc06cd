// Each cell takes its upper right neighbour, so the loops cannot swap.
func.func @top(%A: memref<4x4xi32>) {
  affine.for %i = 0 to 2 {
    affine.for %j = 0 to 2 {
      %v = affine.load %A[%i, %j + 1] {from = "A"} : memref<4x4xi32>
      affine.store %v, %A[%i + 1, %j] {to = "A"} : memref<4x4xi32>
    } {loop_name = "j"}
  } {loop_name = "i", op_name = "shift"}
  %shift = hcl.create_op_handle "shift"
  %i = hcl.create_loop_handle %shift, "i"
  %j = hcl.create_loop_handle %shift, "j"
  hcl.reorder(%j, %i)
  return
}
