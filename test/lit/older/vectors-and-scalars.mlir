// RUN: hclopt %s | FileCheck %s

// CHECK-LABEL: @vectors
func.func @vectors(%v: vector<4xf32>, %w: vector<2x2xf32>, %x: f32, %n: i32) {
  // CHECK-NEXT: vector.reduction <add>, %arg0
  %0 = vector.reduction "add", %v : vector<4xf32> into f32
  // CHECK-NEXT: vector.reduction <maxnumf>, %arg0
  %1 = vector.reduction <maxf>, %v : vector<4xf32> into f32
  // CHECK-NEXT: vector.extract %arg1[1] : vector<2xf32> from vector<2x2xf32>
  %2 = vector.extract %w[1] : vector<2x2xf32>
  // CHECK-NEXT: %[[LANE:.*]] = arith.index_cast %arg3 : i32 to index
  // CHECK-NEXT: vector.insert %arg2, %arg0 [%[[LANE]]] : f32 into vector<4xf32>
  %3 = vector.insertelement %x, %v[%n : i32] : vector<4xf32>
  // CHECK-NEXT: llvm.intr.matrix.transpose %arg0 {columns = 2 : i32, rows = 2 : i32}
  %4 = vector.flat_transpose %v {rows = 2 : i32, columns = 2 : i32} : vector<4xf32> -> vector<4xf32>
  return
}

// CHECK-LABEL: @scalars
func.func @scalars(%x: f32, %n: i32) {
  // CHECK-NEXT: math.absf %arg0
  %0 = math.abs %x : f32
  // CHECK-NEXT: arith.maximumf %0, %arg0
  %1 = arith.maxf %0, %x : f32
  // CHECK-NEXT: spirv.IAdd %arg1, %arg1
  %2 = spv.IAdd %n, %n : i32
  // CHECK-NEXT: gpu.thread_id y
  %3 = "gpu.thread_id"() {dimension = "y"} : () -> index
  // CHECK-NEXT: gpu.printf "%d", %arg1 : i32
  gpu.printf "%d" %n : i32
  return
}
