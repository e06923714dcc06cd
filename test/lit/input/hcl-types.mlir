// RUN: hclopt %s -cse | FileCheck %s

// Inside hclopt a pointer stands in for each hcl type, and never one that the file itself uses.
// CHECK: @pointers(!ptr.ptr<#llvm.address_space<16000000>>, !ptr.ptr<#llvm.address_space<16000001>>, !hcl.Fixed<8, 4>)
func.func private @pointers(
    !ptr.ptr<#llvm.address_space<16000000>>, !ptr.ptr<#llvm.address_space<0xF42401>>, !hcl.Fixed<8, 4>)

// An alias may have any name that MLIR allows.
!0 = !hcl.Fixed<8, 4>
!q-8$ = !hcl<UFixed<8, 2>>
func.func @aliases(%x: f32) -> !q-8$ {
  // CHECK: hcl.float_to_fixed(%arg0) : f32 -> !hcl.Fixed<8, 4>
  %0 = hcl.float_to_fixed(%x) : f32 -> !0
  // CHECK: hcl.fixed_to_fixed(%0) : !hcl.Fixed<8, 4> -> !hcl.UFixed<8, 2>
  %1 = hcl.fixed_to_fixed(%0) : !0 -> !q-8$
  return %1 : !q-8$
}
