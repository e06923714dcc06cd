// @leaf stores into %0 of @top, as its label shows, although it has a %0 of its own.
// The buffer moves above the call and is passed down, with its signedness.
// RUN: hclopt %s --repair | tee %t | hclopt --run --arg 5 | FileCheck %s
// RUN: FileCheck %s --check-prefix=IR < %t

// CHECK: 10
// IR: @leaf(%arg0: i32, %arg1: memref<2xi32>) attributes {itypes = "su"}

// Verification failed, printing generic form
"func.func"() ({
^bb0(%x: i32):
  "func.call"(%x) {callee = @middle} : (i32) -> ()
  %0 = "memref.alloc"() {name = "out", unsigned, operandSegmentSizes = array<i32: 0, 0>} : () -> memref<2xi32>
  %1 = "affine.load"(%0) {map = affine_map<() -> (1)>} : (memref<2xi32>) -> i32
  "func.return"(%1) : (i32) -> ()
}) {sym_name = "top", function_type = (i32) -> i32} : () -> ()
"func.func"() ({
^bb0(%x: i32):
  "func.call"(%x) {callee = @leaf} : (i32) -> ()
  "func.return"() : () -> ()
}) {sym_name = "middle", function_type = (i32) -> ()} : () -> ()
"func.func"() ({
^bb0(%x: i32):
  %0 = "memref.alloc"() {name = "scratch", operandSegmentSizes = array<i32: 0, 0>} : () -> memref<2xi32>
  %1 = "arith.addi"(%x, %x) : (i32, i32) -> i32
  "affine.store"(%1, %0) {map = affine_map<() -> (1)>, to = "out"} : (i32, memref<2xi32>) -> ()
  "func.return"() : () -> ()
}) {sym_name = "leaf", function_type = (i32) -> (), itypes = "s"} : () -> ()
