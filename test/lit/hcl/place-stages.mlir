// A stage runs on the device that holds its inputs, and its outputs stay there until they are moved.
// RUN: hclopt %s -place-stages | FileCheck %s

func.func @top(%a: memref<4xi32>, %b: memref<4xi32>, %c: memref<4xi32>) {
  // CHECK: device = "FPGADevice", loop_name = "i", op_name = "first"
  affine.for %i = 0 to 4 {
    %x = affine.load %a[%i] : memref<4xi32>
    affine.store %x, %b[%i] : memref<4xi32>
  } {op_name = "first", loop_name = "i"}
  // CHECK: device = "FPGADevice", loop_name = "i", op_name = "second"
  affine.for %i = 0 to 4 {
    %x = affine.load %b[%i] : memref<4xi32>
    affine.store %x, %c[%i] : memref<4xi32>
  } {op_name = "second", loop_name = "i"}
  // CHECK: device = "CPUDevice", loop_name = "i", op_name = "third"
  affine.for %i = 0 to 4 {
    %x = affine.load %c[%i] : memref<4xi32>
    affine.store %x, %b[%i] : memref<4xi32>
  } {op_name = "third", loop_name = "i"}
  %second = hcl.create_op_handle "second"
  %loop = hcl.create_loop_handle %second, "i"
  hcl.host_xcel_to(%a : memref<4xi32>, FPGADevice)
  hcl.host_xcel_to(%c : memref<4xi32>, CPUDevice, %loop)
  return
}
