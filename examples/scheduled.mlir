// Scales a row of fixed-point numbers, two at a time, in a pipeline.
!q = !hcl.Fixed<12, 4>
func.func @top(%x: memref<8x!q>, %gain: !q) -> memref<8x!q> {
  %y = memref.alloc() {name = "y"} : memref<8x!q>
  %stage = hcl.create_op_handle "scale"
  %i = hcl.create_loop_handle %stage, "i"
  affine.for %k = 0 to 8 {
    %a = affine.load %x[%k] {from = "x"} : memref<8x!q>
    %b = "hcl.mul_fixed"(%a, %gain) : (!q, !q) -> !q
    affine.store %b, %y[%k] : memref<8x!q>
  } {loop_name = "i", op_name = "scale"}
  %outer, %inner = hcl.split(%i, 2)
  hcl.pipeline(%outer, 1)
  hcl.unroll(%inner)
  hcl.partition(%y : memref<8x!q>, CyclicPartition, 1, 2)
  return %y : memref<8x!q>
}
