// With its depth of 1, this stream would be full for ever.
// RUN: hclopt %s -unbound-streams --run | FileCheck %s

// CHECK: 4
func.func @top() -> i32 attributes {dataflow} {
  %s = memref.alloc() : memref<2xi32, "stream:1">
  %two = arith.constant 2 : i32
  affine.store %two, %s[0] : memref<2xi32, "stream:1">
  affine.store %two, %s[1] : memref<2xi32, "stream:1">
  %a = affine.load %s[0] : memref<2xi32, "stream:1">
  %b = affine.load %s[1] : memref<2xi32, "stream:1">
  %sum = arith.addi %a, %b : i32
  return %sum : i32
}
