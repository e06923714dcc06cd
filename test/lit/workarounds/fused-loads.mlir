// The first op reads the buffer before the store, and the second must not do that for it afterwards.
// DEFINE: %{run} = --run --arg '[1, 2]' --arg '[0, 0]'
// RUN: hclopt %s %{run} | FileCheck %s --match-full-lines
// RUN: hclopt %s --pipeline=cleanup %{run} | FileCheck %s --match-full-lines
// RUN: hclopt %s --pipeline=optimize %{run} | FileCheck %s --match-full-lines
// RUN: hclopt %s -linalg-fuse-elementwise-ops %{run} | FileCheck %s --check-prefix=UPSTREAM --match-full-lines

#each = {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
!t = tensor<?xi32>
func.func @main(%m: memref<2xi32>, %t: !t) -> !t {
  %read = linalg.generic #each ins(%t : !t) outs(%t : !t) {
  ^element(%x: i32, %old: i32):
    %i = linalg.index 0 : index
    %y = memref.load %m[%i] : memref<2xi32>
    linalg.yield %y : i32
  } -> !t
  %nine = arith.constant 9 : i32
  affine.store %nine, %m[0] : memref<2xi32>
  %doubled = linalg.generic #each ins(%read : !t) outs(%t : !t) {
  ^element(%x: i32, %old: i32):
    %y = arith.addi %x, %x : i32
    linalg.yield %y : i32
  } -> !t
  return %doubled : !t
}

// CHECK: [2, 4]
// UPSTREAM: [18, 4]
