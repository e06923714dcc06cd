// 2^30 + 2^22 is a tie between two bf16. One more rounds away from it, also after it has been an f64.
// DEFINE: %{run} = --run -O2 --arg '[1077936129, -1077936129, 1077936128]'
// RUN: hclopt %s %{run} | FileCheck %s --match-full-lines
// RUN: hclopt %s --pipeline=optimize %{run} | FileCheck %s --match-full-lines
// RUN: hclopt %s -convert-to-llvm %{run} | FileCheck %s --check-prefix=UPSTREAM --match-full-lines

func.func @main(%words: vector<3xi32>) -> vector<3xi32> {
  %doubles = arith.sitofp %words : vector<3xi32> to vector<3xf64>
  %reals = arith.truncf %doubles : vector<3xf64> to vector<3xbf16>
  %back = arith.fptosi %reals : vector<3xbf16> to vector<3xi32>
  return %back : vector<3xi32>
}

// CHECK: [1082130432, -1082130432, 1073741824]
// UPSTREAM: [1073741824, -1073741824, 1073741824]
