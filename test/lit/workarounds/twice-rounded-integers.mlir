// 2^30 + 2^22 is a tie between two bf16. One more rounds away from it, and the tie itself to the even one.
// DEFINE: %{run} = --run --arg '[1077936129, -1077936129, 1077936128, 257]' --arg 4629700416936869889
// RUN: hclopt %s %{run} | FileCheck %s --match-full-lines
// RUN: hclopt %s --pipeline=optimize %{run} | FileCheck %s --match-full-lines
// RUN: hclopt %s -convert-arith-to-llvm %{run} | FileCheck %s --check-prefix=UPSTREAM --match-full-lines

func.func @main(%words: vector<4xi32>, %long: i64) -> (vector<4xi32>, i64) {
  %reals = arith.sitofp %words : vector<4xi32> to vector<4xbf16>
  %back = arith.fptosi %reals : vector<4xbf16> to vector<4xi32>
  %real = arith.uitofp %long : i64 to bf16
  %long_back = arith.fptoui %real : bf16 to i64
  return %back, %long_back : vector<4xi32>, i64
}

// CHECK: [1082130432, -1082130432, 1073741824, 256]
// CHECK-NEXT: 4647714815446351872
// UPSTREAM: [1073741824, -1073741824, 1073741824, 256]
