// RUN: hclopt %s -widen-cast-operands | tee %t | hclopt --run --arg -3 --arg 4294967296 | FileCheck %s
// RUN: FileCheck %s --check-prefix=IR < %t

func.func @top(%narrow: i4, %wide: i64) -> (f64, f64, f32) {
  // IR: arith.extsi %arg0 : i4 to i64
  // CHECK: -3.0
  %0 = arith.sitofp %narrow : i4 to f64
  // IR: arith.extui %arg0 : i4 to i64
  // CHECK-NEXT: 13.0
  %1 = arith.uitofp %narrow : i4 to f64
  // IR: arith.sitofp %arg1 : i64 to f32
  // CHECK-NEXT: {{4294967[0-9]+\.0|4\.294967.*e\+09}}
  %2 = arith.sitofp %wide : i64 to f32
  return %0, %1, %2 : f64, f64, f32
}
