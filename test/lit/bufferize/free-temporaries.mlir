// Only the buffer that bufferization made is freed. The program's own stays the program's to free.
// RUN: hclopt %s -mark-user-buffers -one-shot-bufferize -free-temporaries | FileCheck %s
// DEFINE: %{run} = --run --arg 7 | FileCheck %s --check-prefix=RESULT --match-full-lines
// RUN: hclopt %s %{run}
// RUN: hclopt %s -mark-user-buffers -one-shot-bufferize -free-temporaries %{run}

func.func @main(%x: i32) -> i32 {
  // CHECK: %[[OWN:.*]] = memref.alloc() : memref<i32>
  %own = memref.alloc() : memref<i32>
  memref.store %x, %own[] : memref<i32>
  %i = arith.index_cast %x : i32 to index
  // CHECK: %[[MADE:.*]] = memref.alloc(){{.*}} : memref<4096xi32>
  %t = tensor.splat %x : tensor<4096xi32>
  %y = tensor.extract %t[%i] : tensor<4096xi32>
  // CHECK: memref.dealloc %[[MADE]]
  // CHECK-NOT: memref.dealloc
  return %y : i32
}

// RESULT: 7
