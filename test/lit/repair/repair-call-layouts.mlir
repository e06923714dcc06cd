// One call passes a view and the other a plain buffer, so the parameter comes to take any strides.
// RUN: hclopt %s -repair-call-layouts --run --arg '[1, 2, 3, 4]' --arg '[5, 6]' | FileCheck %s

// CHECK: 3
// CHECK-NEXT: 5
!view = memref<2xi32, strided<[1], offset: 2>>
"func.func"() ({
^bb0(%m: memref<2xi32>):
  %0 = "affine.load"(%m) {map = affine_map<() -> (0)>} : (memref<2xi32>) -> i32
  "func.return"(%0) : (i32) -> ()
}) {sym_name = "first", function_type = (memref<2xi32>) -> i32} : () -> ()
"func.func"() ({
^bb0(%all: memref<4xi32>, %m: memref<2xi32>):
  %0 = "memref.subview"(%all) {static_offsets = [2], static_sizes = [2], static_strides = [1],
    operand_segment_sizes = array<i32: 1, 0, 0, 0>} : (memref<4xi32>) -> !view
  %1 = "func.call"(%0) {callee = @first} : (!view) -> i32
  %2 = "func.call"(%m) {callee = @first} : (memref<2xi32>) -> i32
  "func.return"(%1, %2) : (i32, i32) -> ()
}) {sym_name = "top", function_type = (memref<4xi32>, memref<2xi32>) -> (i32, i32)} : () -> ()
