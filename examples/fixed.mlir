// Scales an array in fixed point: 8 bits, 4 of them after the point.
!q = !hcl.Fixed<8, 4>
func.func @top(%a: memref<3x!q>, %factor: !q) -> memref<3x!q> attributes {itypes = "__", otypes = "_"} {
  affine.for %i = 0 to 3 {
    %x = affine.load %a[%i] : memref<3x!q>
    %y = "hcl.mul_fixed"(%x, %factor) : (!q, !q) -> !q
    affine.store %y, %a[%i] : memref<3x!q>
  } {loop_name = "i", op_name = "scale"}
  return %a : memref<3x!q>
}
