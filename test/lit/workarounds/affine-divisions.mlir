// The remainders of 3 to 8 by 5 are 3, 4, 0, 1, 2, 3, and the last two sums are 5 and 7 under a division by 12.
// DEFINE: %{run} = --run --arg 12
// RUN: hclopt %s %{run} | FileCheck %s --match-full-lines
// RUN: hclopt %s --pipeline=cleanup %{run} | FileCheck %s --match-full-lines
// RUN: hclopt %s --pipeline=optimize %{run} | FileCheck %s --match-full-lines
// RUN: hclopt %s -canonicalize %{run} | FileCheck %s --check-prefix=UPSTREAM --match-full-lines

func.func @main(%n: index) -> (index, index, index, index) {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %r:3 = affine.for %i = 3 to 9 iter_args(%high = %zero, %trips = %zero, %hits = %zero) -> (index, index, index) {
    %rest = affine.apply affine_map<(i) -> (i mod 5)>(%i)
    %is_high = affine.apply affine_map<(r) -> (r floordiv 3)>(%rest)
    %more = arith.addi %high, %is_high : index
    %longer = affine.for %j = 0 to min affine_map<(i) -> (i mod 5, 2)>(%i) iter_args(%t = %trips) -> index {
      %next = arith.addi %t, %one : index
      affine.yield %next : index
    }
    %hit = affine.if affine_set<(i)[n] : ((n ceildiv 3 + n ceildiv 4) ceildiv n - 1 == 0)>(%i)[%n] -> index {
      affine.yield %one : index
    } else {
      affine.yield %zero : index
    }
    %all = arith.addi %hits, %hit : index
    affine.yield %more, %longer, %all : index, index, index
  }
  %whole = affine.apply affine_map<()[n] -> ((n ceildiv 4 + n ceildiv 6) ceildiv n)>()[%n]
  return %r#0, %r#1, %r#2, %whole : index, index, index, index
}

// CHECK: 3
// CHECK: 9
// CHECK: 6
// CHECK: 1
// UPSTREAM: 6
// UPSTREAM: 12
// UPSTREAM: 2
