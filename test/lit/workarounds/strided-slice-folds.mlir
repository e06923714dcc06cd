// The second insertion begins inside the slice.
// DEFINE: %{run} = --run --arg '[1, 2, 3, 4]' --arg '[8, 9]'
// RUN: hclopt %s %{run} | FileCheck %s --match-full-lines
// RUN: hclopt %s --pipeline=cleanup %{run} | FileCheck %s --match-full-lines
// RUN: hclopt %s --pipeline=optimize %{run} | FileCheck %s --match-full-lines
// RUN: hclopt %s -canonicalize %{run} | FileCheck %s --check-prefix=UPSTREAM --match-full-lines

func.func @main(%first: vector<4xi32>, %second: vector<2xi32>) -> vector<3xi32> {
  %zeros = arith.constant dense<0> : vector<6xi32>
  %a = vector.insert_strided_slice %first, %zeros {offsets = [0], strides = [1]} : vector<4xi32> into vector<6xi32>
  %b = vector.insert_strided_slice %second, %a {offsets = [2], strides = [1]} : vector<2xi32> into vector<6xi32>
  %r = vector.extract_strided_slice %b {offsets = [1], sizes = [3], strides = [1]} : vector<6xi32> to vector<3xi32>
  return %r : vector<3xi32>
}

// CHECK: [2, 8, 9]
// UPSTREAM: [2, 3, 4]
