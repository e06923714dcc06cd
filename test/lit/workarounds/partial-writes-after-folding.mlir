// Each body reads the destination only until it is folded, and each op leaves some of the destination as it was.
// DEFINE: %{run} = --run --arg '[1, 2, 3, 4]' --arg 0
// RUN: hclopt %s %{run} | FileCheck %s --match-full-lines
// RUN: hclopt %s --pipeline=cleanup %{run} | FileCheck %s --match-full-lines
// RUN: hclopt %s --pipeline=optimize %{run} | FileCheck %s --match-full-lines
// RUN: hclopt %s -linalg-fuse-elementwise-ops | FileCheck %s --check-prefix=UPSTREAM

#all = {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> ()>], iterator_types = ["reduction"]}
#even = {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (2 * i)>], iterator_types = ["parallel"]}
func.func @main(%t: tensor<4xi32>, %n: index) -> (tensor<i32>, tensor<4xi32>, tensor<4xi32>) {
  %zero = arith.constant 0 : i32
  %start = arith.constant dense<77> : tensor<i32>
  %none = tensor.extract_slice %t[0] [%n] [1] : tensor<4xi32> to tensor<?xi32>
  %least = linalg.generic #all ins(%none : tensor<?xi32>) outs(%start : tensor<i32>) {
  ^bb0(%x: i32, %old: i32):
    %new = arith.minui %old, %zero : i32
    linalg.yield %new : i32
  } -> tensor<i32>
  %two = arith.constant dense<[8, 9]> : tensor<2xi32>
  %folded = linalg.generic #even ins(%two : tensor<2xi32>) outs(%t : tensor<4xi32>) {
  ^bb0(%x: i32, %old: i32):
    %nothing = arith.muli %old, %zero : i32
    %new = arith.addi %x, %nothing : i32
    linalg.yield %new : i32
  } -> tensor<4xi32>
  %fives = arith.constant dense<5> : tensor<4xi32>
  %dead = linalg.generic #even ins(%two : tensor<2xi32>) outs(%fives : tensor<4xi32>) {
  ^bb0(%x: i32, %old: i32):
    %unused = arith.addi %old, %x : i32
    linalg.yield %x : i32
  } -> tensor<4xi32>
  return %least, %folded, %dead : tensor<i32>, tensor<4xi32>, tensor<4xi32>
}

// CHECK: 77
// CHECK-NEXT: [8, 2, 9, 4]
// CHECK-NEXT: [8, 5, 9, 5]
// UPSTREAM-COUNT-3: tensor.empty
