// An integer that is too large for an f16 becomes infinite, however few significant bits it has. One that fits does not.
// DEFINE: %{run} = --run -O2 --arg 3 --arg 8388608 --arg '[65519, -65520]'
// RUN: hclopt %s %{run} | FileCheck %s --match-full-lines
// RUN: hclopt %s --pipeline=optimize %{run} | FileCheck %s --match-full-lines
// RUN: hclopt %s -convert-arith-to-llvm %{run} | FileCheck %s --check-prefix=UPSTREAM --match-full-lines

func.func @main(%n: i32, %x: bf16, %edges: vector<2xi32>) -> (f32, f64, f64, vector<2xf16>) {
  %seven = arith.constant 7 : i32
  %twenty = arith.constant 20 : i32
  %few = arith.andi %n, %seven : i32
  %large = arith.shli %few, %twenty : i32
  %half = arith.sitofp %large : i32 to f16
  %direct = arith.extf %half : f16 to f32

  %single = arith.uitofp %large : i32 to f32
  %narrowed = func.call @narrow(%single) : (f32) -> f16
  %in_steps = arith.extf %narrowed : f16 to f64

  %whole = arith.fptosi %x : bf16 to i64
  %again = arith.sitofp %whole : i64 to f16
  %of_real = arith.extf %again : f16 to f64

  %near = arith.sitofp %edges : vector<2xi32> to vector<2xf16>
  return %direct, %in_steps, %of_real, %near : f32, f64, f64, vector<2xf16>
}

func.func private @narrow(%single: f32) -> f16 {
  %half = arith.truncf %single : f32 to f16
  return %half : f16
}

// CHECK-COUNT-3: Infinity
// CHECK-NEXT: [65504.0, -Infinity]
// UPSTREAM: 3145728.0
