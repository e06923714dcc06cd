// Read as unsigned, a negative integer is rounded like any other, though it was made of a narrower real.
// DEFINE: %{run} = --run -O2 --arg=-1 --arg '[-1, 3]'
// RUN: hclopt %s %{run} | FileCheck %s --match-full-lines
// RUN: hclopt %s --pipeline=optimize %{run} | FileCheck %s --match-full-lines
// RUN: hclopt %s -convert-to-llvm %{run} | FileCheck %s --check-prefix=UPSTREAM --match-full-lines

func.func @main(%half: f16, %singles: vector<2xf32>) -> (i64, f64, vector<2xi128>) {
  %word = arith.fptosi %half : f16 to i32
  %single = arith.uitofp %word : i32 to f32
  %direct = arith.fptosi %single : f32 to i64

  %long = arith.extui %word : i32 to i64
  %signed = arith.sitofp %long : i64 to f32
  %extended = arith.extf %signed : f32 to f64

  %longs = arith.fptosi %singles : vector<2xf32> to vector<2xi64>
  %called = func.call @rounded(%longs) : (vector<2xi64>) -> vector<2xi128>
  return %direct, %extended, %called : i64, f64, vector<2xi128>
}

func.func private @rounded(%longs: vector<2xi64>) -> vector<2xi128> {
  %doubles = arith.uitofp %longs : vector<2xi64> to vector<2xf64>
  %wide = arith.fptosi %doubles : vector<2xf64> to vector<2xi128>
  return %wide : vector<2xi128>
}

// CHECK: 4294967296
// CHECK-NEXT: 4294967296.0
// CHECK-NEXT: [18446744073709551616, 3]
// UPSTREAM: 4294967295
