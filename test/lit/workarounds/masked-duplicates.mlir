// The same sum, of all lanes and of two.
// DEFINE: %{run} = --run --arg '[1, 2, 4]'
// RUN: hclopt %s %{run} | FileCheck %s --match-full-lines
// RUN: hclopt %s --pipeline=cleanup %{run} | FileCheck %s --match-full-lines
// RUN: hclopt %s --pipeline=optimize %{run} | FileCheck %s --match-full-lines
// RUN: hclopt %s -cse %{run} | FileCheck %s --check-prefix=UPSTREAM --match-full-lines

func.func @main(%v: vector<3xi32>) -> (i32, i32) {
  %all = vector.reduction <add>, %v : vector<3xi32> into i32
  %mask = vector.constant_mask [2] : vector<3xi1>
  %some = vector.mask %mask { vector.reduction <add>, %v : vector<3xi32> into i32 } : vector<3xi1> -> i32
  return %all, %some : i32, i32
}

// CHECK: 7
// CHECK: 3
// UPSTREAM: 7
// UPSTREAM: 7
