// Unsigned numbers have no sign bit.
// DEFINE: %{run} = --run --arg '[40000, 3]' --arg '[-5.0, 1e9]'
// RUN: hclopt %s %{run} | FileCheck %s --match-full-lines
// RUN: hclopt %s --pipeline=cleanup %{run} | FileCheck %s --match-full-lines
// RUN: hclopt %s --pipeline=optimize %{run} | FileCheck %s --match-full-lines
// RUN: hclopt %s -tosa-to-linalg %{run} | FileCheck %s --check-prefix=UPSTREAM --match-full-lines

!u = tensor<2xui16>
func.func @main(%x: !u, %reals: tensor<2xf32>) -> (tensor<2xi64>, !u, !u) {
  %wide = tosa.cast %x : (!u) -> tensor<2xi64>
  %clamped = tosa.clamp %x {min_val = 10 : ui16, max_val = 50000 : ui16} : (!u) -> !u
  %saturated = tosa.cast %reals : (tensor<2xf32>) -> !u
  return %wide, %clamped, %saturated : tensor<2xi64>, !u, !u
}

// CHECK: [40000, 3]
// CHECK: [40000, 10]
// CHECK: [0, 65535]
// UPSTREAM: [-25536, 3]
