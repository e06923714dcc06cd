// An integer beyond the range of a real becomes infinite.
// DEFINE: %{run} = --run --arg 200 --arg 100
// RUN: hclopt %s %{run} | FileCheck %s --match-full-lines
// RUN: hclopt %s --pipeline=optimize %{run} | FileCheck %s --match-full-lines
// RUN: hclopt %s -convert-arith-to-llvm %{run} | FileCheck %s --check-prefix=UPSTREAM

func.func @main(%n: i256, %m: i256) -> (f32, f32, f32, f64) {
  %one = arith.constant 1 : i256
  %minus = arith.constant -1 : i256
  %huge = arith.shli %one, %n : i256
  %negative = arith.shli %minus, %n : i256
  %large = arith.shli %minus, %m : i256
  %a = arith.uitofp %huge : i256 to f32
  %b = arith.sitofp %negative : i256 to f32
  %c = arith.sitofp %large : i256 to f32
  %d = arith.sitofp %huge : i256 to f64
  return %a, %b, %c, %d : f32, f32, f32, f64
}

// CHECK: Infinity
// CHECK-NEXT: -Infinity
// CHECK-NEXT: -1.2676506e+30
// CHECK-NEXT: 1.6069380442589903e+60
// UPSTREAM-NOT: Infinity
// UPSTREAM: 1.6069380442589903e+60
