// A logarithm's angle lies within half a turn, and 1 is lost against 1e30.
// DEFINE: %{run} = --run --arg '[0, 7]' --arg '[1e30, 0]'
// RUN: hclopt %s %{run} | FileCheck %s --match-full-lines
// RUN: hclopt %s --pipeline=cleanup %{run} | FileCheck %s --match-full-lines
// RUN: hclopt %s --pipeline=optimize %{run} | FileCheck %s --match-full-lines
// RUN: hclopt %s -canonicalize %{run} | FileCheck %s --check-prefix=UPSTREAM --match-full-lines

!z = complex<f64>
func.func @main(%z: !z, %large: !z) -> (i32, !z) {
  %e = complex.exp %z : !z
  %l = complex.log %e : !z
  %angle = complex.im %l : !z
  %whole = arith.fptosi %angle : f64 to i32
  %one = complex.constant [1.0, 0.0] : !z
  %sum = complex.add %one, %large : !z
  %back = complex.sub %sum, %large : !z
  return %whole, %back : i32, !z
}

// CHECK: 0
// CHECK: [0.0, 0.0]
// UPSTREAM: 7
// UPSTREAM: [1.0, 0.0]
