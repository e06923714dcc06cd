// RUN: hclopt %s --run --arg 1.3 | FileCheck %s --match-full-lines

// CHECK: 2.5
func.func @main(%x: f32) -> f32 {
  %small = arith.truncf %x : f32 to f8E5M2
  %sum = arith.addf %small, %small : f8E5M2
  %wide = arith.extf %sum : f8E5M2 to f32
  return %wide : f32
}
