// The type that a pointer pointed to moves onto the ops that use it.
// RUN: hclopt %s | FileCheck %s

!pair = !llvm.ptr<struct<(ptr<i8>, f32)>, 1>

llvm.func @log(i32, ...)

// CHECK-LABEL: @f
llvm.func @f(%n: i32, %s: !llvm.struct<(i32, f32)>) {
  // CHECK-NEXT: %0 = llvm.mlir.zero : !llvm.ptr<1>
  %p = llvm.mlir.null : !pair
  // CHECK-NEXT: %1 = llvm.getelementptr %0[0, 1] : (!llvm.ptr<1>) -> !llvm.ptr<1>, !llvm.struct<(ptr, f32)>
  %q = llvm.getelementptr %p[0, 1] : (!pair) -> !llvm.ptr<f32, 1>
  // CHECK-NEXT: %2 = llvm.load %1 : !llvm.ptr<1> -> f32
  %x = llvm.load %q : !llvm.ptr<f32, 1>
  // CHECK-NEXT: llvm.store %2, %1 : f32, !llvm.ptr<1>
  llvm.store %x, %q : !llvm.ptr<f32, 1>
  // CHECK-NEXT: llvm.extractvalue %arg1[1] :
  %y = llvm.extractvalue %s[1 : index] : !llvm.struct<(i32, f32)>
  // CHECK-NEXT: llvm.call @log(%arg0, %2) vararg(!llvm.func<void (i32, ...)>)
  llvm.call @log(%n, %x) : (i32, f32) -> ()
  llvm.return
}
