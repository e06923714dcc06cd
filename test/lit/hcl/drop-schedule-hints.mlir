// RUN: not hclopt %s --split-input-file -drop-schedule-hints 2> %t | FileCheck %s --implicit-check-not=hcl.
// RUN: FileCheck %s --check-prefix=ERROR < %t

// CHECK: @hints
// CHECK-NEXT: affine.for
func.func @hints(%m: memref<4xi32>) {
  %s = hcl.create_op_handle "s"
  %i = hcl.create_loop_handle %s, "i"
  affine.for %k = 0 to 4 {
  } {op_name = "s", loop_name = "i"}
  hcl.unroll(%i, 2)
  hcl.host_xcel_to(%m : memref<4xi32>, FPGADevice)
  return
}

// -----

func.func @transformation() {
  %s = hcl.create_op_handle "s"
  %i = hcl.create_loop_handle %s, "i"
  // ERROR: :[[#@LINE+1]]:20: error: cannot lower the schedule op 'hcl.split'
  %outer, %inner = hcl.split(%i, 2)
  return
}
