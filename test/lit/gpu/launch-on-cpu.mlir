// The threads meet in a helper, so they become coroutines.
// RUN: hclopt %s -launch-on-cpu | FileCheck %s
// DEFINE: %{run} = --run | FileCheck %s --check-prefix=RESULT --match-full-lines
// RUN: hclopt %s %{run}
// RUN: hclopt %s -launch-on-cpu %{run}

// CHECK: llvm.call @hclopt.scheduler.spawn
module attributes {gpu.container_module} {
  gpu.module @kernels {
    func.func private @say(%what: i32) {
      %t = gpu.thread_id x
      gpu.printf "%d of thread %d\n", %what, %t : i32, index
      gpu.barrier
      return
    }
    gpu.func @kernel() private(%cell: memref<i32, #gpu.address_space<private>>) kernel {
      %one = arith.constant 1 : i32
      %two = arith.constant 2 : i32
      memref.store %two, %cell[] : memref<i32, #gpu.address_space<private>>
      func.call @say(%one) : (i32) -> ()
      %kept = memref.load %cell[] : memref<i32, #gpu.address_space<private>>
      func.call @say(%kept) : (i32) -> ()
      gpu.return
    }
  }
  func.func @main() {
    %c1 = arith.constant 1 : index
    %c2 = arith.constant 2 : index
    gpu.launch_func @kernels::@kernel blocks in (%c1, %c1, %c1) threads in (%c2, %c1, %c1)
    return
  }
}

// RESULT: 1 of thread 0
// RESULT-NEXT: 1 of thread 1
// RESULT-NEXT: 2 of thread 1
// RESULT-NEXT: 2 of thread 0
