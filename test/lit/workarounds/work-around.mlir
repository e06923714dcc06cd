// A fence keeps a wrong fold from firing, and leaves no trace.
// RUN: hclopt %s -work-around=before=folding -canonicalize | FileCheck %s --check-prefix=FENCED
// RUN: hclopt %s -work-around -simplify -drop-fences | FileCheck %s --implicit-check-not=fence
// RUN: not hclopt %s -work-around=before=lunch 2>&1 | FileCheck %s --check-prefix=USAGE

func.func @main(%z: complex<f32>) -> complex<f32> {
  %e = complex.exp %z : complex<f32>
  %l = complex.log %e : complex<f32>
  return %l : complex<f32>
}

// FENCED: hclopt.fence
// FENCED: complex.log
// CHECK: %[[E:.*]] = complex.exp
// CHECK-NEXT: complex.log %[[E]]
// USAGE: 'lunch' is no step
