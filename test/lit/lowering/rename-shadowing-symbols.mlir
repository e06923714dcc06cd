// math.erf becomes a call of the C library's erf, which must not reach the program's own.
// RUN: hclopt %s -rename-shadowing-symbols | FileCheck %s
// DEFINE: %{run} = --run --arg 0 | FileCheck %s --check-prefix=RESULT --match-full-lines
// RUN: hclopt %s %{run}
// RUN: hclopt %s -rename-shadowing-symbols %{run}

// CHECK-NOT: @erf(
// CHECK: func.func private @erf
func.func private @erf(%x: f64) -> f64 {
  %five = arith.constant 5.0 : f64
  return %five : f64
}
func.func @main(%x: f64) -> (f64, f64) {
  %own = call @erf(%x) : (f64) -> f64
  %library = math.erf %x : f64
  return %own, %library : f64, f64
}

// RESULT: 5.0
// RESULT-NEXT: 0.0
