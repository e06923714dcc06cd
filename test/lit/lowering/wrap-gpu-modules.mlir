// While they are wrapped, a pass on modules can be run on the functions of a gpu.module.
// RUN: hclopt %s -wrap-gpu-modules -pipeline='dynamic{op=builtin.module}(convert-func-to-llvm)' -unwrap-gpu-modules | FileCheck %s
// DEFINE: %{run} = --run --arg 7 | FileCheck %s --check-prefix=RESULT --match-full-lines
// RUN: hclopt %s %{run}
// RUN: hclopt %s -wrap-gpu-modules -pipeline='dynamic{op=builtin.module}(convert-func-to-llvm)' -unwrap-gpu-modules %{run}

// CHECK: gpu.module @kernels {
// CHECK-NEXT: llvm.func @same
gpu.module @kernels {
  func.func @same(%x: i32) -> i32 {
    return %x : i32
  }
}

// RESULT: 7
