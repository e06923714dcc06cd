// RUN: hclopt %s -approximate-math | FileCheck %s --check-prefix=IR --implicit-check-not=math.exp
// RUN: hclopt %s -approximate-math --run --arg 1 | FileCheck %s

// IR: llvm.call @hclopt_exp_v4f32
// CHECK: [2.71828{{[0-9]*}}, 0.0, Infinity, NaN]
func.func @main(%x: f32) -> vector<4xf32> {
  %limits = arith.constant dense<[0.0, 0xFF800000, 100.0, 0x7FC00000]> : vector<4xf32>
  %all = vector.insert %x, %limits[0] : f32 into vector<4xf32>
  %y = math.exp %all : vector<4xf32>
  return %y : vector<4xf32>
}
