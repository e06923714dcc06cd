// Complex functions are right where an exp on the way would overflow or cancel, and next to their poles.
// The values are mpmath's.
// RUN: hclopt %s --run | FileCheck %s
// RUN: hclopt %s --pipeline=optimize --run | FileCheck %s
// RUN: hclopt %s -convert-complex-to-standard --run | FileCheck %s --check-prefix=UPSTREAM

!z = complex<f32>

func.func @main() -> (!z, !z, !z, !z, !z, !z, !z) {
  %far_up = complex.constant [1.0 : f32, 89.0 : f32] : !z
  %far_right = complex.constant [88.875 : f32, 0.75 : f32] : !z
  %by_real_pole = complex.constant [1.57079637 : f32, 1.0e-7 : f32] : !z
  %by_imaginary_pole = complex.constant [1.0e-7 : f32, 1.57079637 : f32] : !z
  %by_minus_one = complex.constant [-1.0 : f32, 1.0e-4 : f32] : !z
  %nearly_real = complex.constant [1.0 : f32, 1.0e-20 : f32] : !z
  %sin = complex.sin %far_up : !z
  %cos = complex.cos %far_up : !z
  %expm1 = complex.expm1 %far_right : !z
  %tan = complex.tan %by_real_pole : !z
  %tanh = complex.tanh %by_imaginary_pole : !z
  %log1p = complex.log1p %by_minus_one : !z
  %step = complex.sin %nearly_real : !z
  return %sin, %cos, %expm1, %tan, %tanh, %log1p, %step : !z, !z, !z, !z, !z, !z, !z
}

// CHECK: [1.88893{{[0-9]*}}e+38, 1.21287{{[0-9]*}}e+38]
// CHECK-NEXT: [1.21287{{[0-9]*}}e+38, -1.88893{{[0-9]*}}e+38]
// CHECK-NEXT: [2.89900{{[0-9]*}}e+38, 2.700{{7|69}}{{[0-9]*}}e+38]
// CHECK-NEXT: [-36699{{[23][0-9.]*}}, 83958{{[12][0-9.]*}}]
// CHECK-NEXT: [83958{{[12][0-9.]*}}, -36699{{[23][0-9.]*}}]
// CHECK-NEXT: [-9.2103{{[34][0-9]*}}, 1.57079{{[0-9]*}}]
// CHECK-NEXT: [0.84147{{[0-9]*}}, 5.40302{{[0-9]*}}e-21]

// UPSTREAM: [Infinity, Infinity]
// UPSTREAM-NEXT: [Infinity, -Infinity]
// UPSTREAM-NEXT: [Infinity, Infinity]
// UPSTREAM-NEXT: [-347
// UPSTREAM-NEXT: [795
// UPSTREAM-NEXT: [-9.2101
// UPSTREAM-NEXT: , 0.0]
