// RUN: hclopt %s -expand-constant-powers | FileCheck %s --check-prefix=IR
// RUN: hclopt %s -expand-constant-powers --run --arg 4 | FileCheck %s --match-full-lines

// IR-COUNT-3: arith.mulf
// IR-NEXT: math.powf
// CHECK: 1024.0
// CHECK-NEXT: 8.0
func.func @main(%x: f32) -> (f32, f32) {
  %five = arith.constant 5.0 : f32
  %not_whole = arith.constant 1.5 : f32
  %a = math.powf %x, %five : f32
  %b = math.powf %x, %not_whole : f32
  return %a, %b : f32, f32
}
