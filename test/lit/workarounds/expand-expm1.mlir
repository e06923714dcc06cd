// exp(x) - 1 would give 0.
// RUN: hclopt %s -expand-expm1 | FileCheck %s
// DEFINE: %{run} = --run --arg 1e-20 | FileCheck %s --check-prefix=RESULT --match-full-lines
// RUN: hclopt %s %{run}
// RUN: hclopt %s -expand-expm1 %{run}
// RUN: hclopt %s -convert-math-to-llvm --run --arg 1e-20 | FileCheck %s --check-prefix=UPSTREAM

func.func @main(%x: f64) -> f64 {
  // CHECK-NOT: math.expm1
  // CHECK: arith.select
  %y = math.expm1 %x : f64
  return %y : f64
}

// RESULT: 1e-20
// UPSTREAM: {{^}}0.0
