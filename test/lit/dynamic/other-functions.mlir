// A pass for any function reaches gpu.func and llvm.func, and so does a function in a module in a function.
// RUN: hclopt %s -affine-loop-unroll=unroll-factor=-1 | FileCheck %s --implicit-check-not=affine.for
// A pass that changes the calling convention reaches declarations too.
// RUN: hclopt %s -llvm-request-c-wrappers | FileCheck %s --check-prefix=WRAPPERS

// WRAPPERS: @outside(index) attributes {llvm.emit_c_interface}
func.func private @outside(index)

gpu.module @kernels {
  // CHECK-LABEL: gpu.func @kernel
  // CHECK-COUNT-2: gpu.printf
  gpu.func @kernel() kernel {
    affine.for %i = 0 to 2 { gpu.printf "step" }
    gpu.return
  }
}

// CHECK-LABEL: llvm.func @half_lowered
// CHECK-COUNT-3: vector.print
llvm.func @half_lowered() {
  affine.for %i = 0 to 3 { vector.print %i : index }
  llvm.return
}

func.func @host() {
  builtin.module {
    // CHECK-LABEL: func.func @guest
    // CHECK-COUNT-2: vector.print
    func.func @guest() {
      affine.for %i = 0 to 2 { vector.print %i : index }
      return
    }
  }
  return
}
