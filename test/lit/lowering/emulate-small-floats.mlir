// With three bits of mantissa, 9.5 lies between 9 and 10, and rounds to the even one.
// RUN: hclopt %s -emulate-small-floats | FileCheck %s
// DEFINE: %{run} = --run --arg 8 --arg 1.5 | FileCheck %s --check-prefix=RESULT --match-full-lines
// RUN: hclopt %s %{run}
// RUN: hclopt %s -emulate-small-floats %{run}

func.func @main(%a: f32, %b: f32) -> f32 {
  %x = arith.truncf %a : f32 to f8E4M3FN
  %y = arith.truncf %b : f32 to f8E4M3FN
  // CHECK: arith.addf %{{.*}} : f64
  %sum = arith.addf %x, %y : f8E4M3FN
  %wide = arith.extf %sum : f8E4M3FN to f32
  return %wide : f32
}

// RESULT: 10.0
