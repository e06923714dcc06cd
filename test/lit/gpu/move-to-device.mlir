// Both buffers go to the device, and only the one that is written comes back.
// RUN: hclopt %s -move-to-device | FileCheck %s
// DEFINE: %{run} = --run --arg 5 --arg 0 | FileCheck %s --check-prefix=RESULT --match-full-lines
// RUN: hclopt %s %{run}
// RUN: hclopt %s -move-to-device %{run}

// CHECK-COUNT-2: gpu.memcpy %memref
// CHECK: gpu.launch_func
// CHECK-NOT: gpu.memcpy %arg0
// CHECK: gpu.memcpy %arg1
module attributes {gpu.container_module} {
  gpu.module @kernels {
    gpu.func @copy(%from: memref<i32>, %to: memref<i32>) kernel {
      %x = memref.load %from[] : memref<i32>
      memref.store %x, %to[] : memref<i32>
      gpu.return
    }
  }
  func.func @main(%a: memref<i32>, %b: memref<i32>) -> memref<i32> {
    %c1 = arith.constant 1 : index
    gpu.launch_func @kernels::@copy blocks in (%c1, %c1, %c1) threads in (%c1, %c1, %c1) args(%a : memref<i32>, %b : memref<i32>)
    return %b : memref<i32>
  }
}

// RESULT: 5
