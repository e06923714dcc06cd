// A complex power is finite where its true value is, though |x| ** re(y) underflows and exp(-im(y) * angle(x)) overflows.
// RUN: hclopt %s --run | FileCheck %s
// RUN: hclopt %s --pipeline=optimize --run | FileCheck %s
// RUN: hclopt %s -convert-complex-to-standard --run | FileCheck %s --check-prefix=UPSTREAM

func.func @main() -> (f32, f32, f32, f32) {
  %far = complex.constant [3.0 : f32, -1000.0 : f32] : complex<f32>
  %steep = complex.constant [-20.0 : f32, 100.0 : f32] : complex<f32>
  %two = complex.constant [2.0 : f32, 0.0 : f32] : complex<f32>
  %ten = complex.constant [10.0 : f32, 0.0 : f32] : complex<f32>
  %zero = complex.constant [0.0 : f32, 0.0 : f32] : complex<f32>
  %cancelling = func.call @size(%far, %steep) : (complex<f32>, complex<f32>) -> f32
  %exact = func.call @size(%two, %ten) : (complex<f32>, complex<f32>) -> f32
  %of_zero = func.call @size(%zero, %ten) : (complex<f32>, complex<f32>) -> f32
  %turns = complex.constant [-2.0 : f32, 26.0 : f32] : complex<f32>
  %tilted = complex.constant [1.0 : f32, -4.0 : f32] : complex<f32>
  %of_exp = func.call @size_of_exp(%turns, %tilted) : (complex<f32>, complex<f32>) -> f32
  return %cancelling, %exact, %of_zero, %of_exp : f32, f32, f32, f32
}

func.func private @size(%x: complex<f32>, %y: complex<f32>) -> f32 {
  %power = complex.pow %x, %y : complex<f32>
  %size = complex.abs %power : complex<f32>
  return %size : f32
}

// The angle of the base is the principal one, however it was made.
func.func @size_of_exp(%z: complex<f32>, %y: complex<f32>) -> f32 {
  %x = complex.exp %z : complex<f32>
  %power = complex.pow %x, %y : complex<f32>
  %size = complex.abs %power : complex<f32>
  return %size : f32
}

// The exact value is 122600051.
// CHECK: {{^(122599|122600)[0-9]{3}\.0$}}
// CHECK-NEXT: {{^}}1024.0
// CHECK-NEXT: {{^}}0.0
// CHECK-NEXT: {{^}}4.345
// UPSTREAM: NaN
