// Only the sine is used.
// DEFINE: %{run} = --run --arg 5 --arg 1
// RUN: hclopt %s %{run} | FileCheck %s --match-full-lines
// RUN: hclopt %s --pipeline=cleanup %{run} | FileCheck %s --match-full-lines
// RUN: hclopt %s --pipeline=optimize %{run} | FileCheck %s --match-full-lines
// RUN: not hclopt %s -convert-math-to-llvm %{run} 2>&1 | FileCheck %s --check-prefix=UPSTREAM

func.func @main(%real: f64, %lane: index) -> f64 {
  %v = vector.broadcast %real : f64 to vector<2xf64>
  %three = arith.constant dense<3.0> : vector<2xf64>
  %nothing = arith.subf %v, %v : vector<2xf64>
  %angle = arith.minnumf %three, %nothing : vector<2xf64>
  %sine, %cosine = math.sincos %angle : vector<2xf64>
  %x = vector.extract %sine[%lane] : f64 from vector<2xf64>
  return %x : f64
}

// CHECK: 0.0
// UPSTREAM: error: crashed while compiling
