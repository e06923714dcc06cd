// The square joins the negation, but not the outer product, which would compute each element once for each column.
// RUN: hclopt %s -fuse-elementwise | FileCheck %s
// DEFINE: %{run} = --run --arg '[1, 2]' | FileCheck %s --check-prefix=RESULT --match-full-lines
// RUN: hclopt %s %{run}
// RUN: hclopt %s -fuse-elementwise %{run}

#each = affine_map<(i) -> (i)>
!t = tensor<?xi32>
// CHECK: arith.muli
// CHECK-NEXT: arith.subi
// CHECK: linalg.generic
// CHECK-NOT: arith.subi
func.func @main(%x: !t) -> tensor<?x?xi32> {
  %zero = arith.constant 0 : i32
  %c0 = arith.constant 0 : index
  %n = tensor.dim %x, %c0 : !t
  %square = linalg.generic {indexing_maps = [#each, #each], iterator_types = ["parallel"]} ins(%x : !t) outs(%x : !t) {
  ^bb0(%a: i32, %unused: i32):
    %r = arith.muli %a, %a : i32
    linalg.yield %r : i32
  } -> !t
  %negated = linalg.generic {indexing_maps = [#each, #each], iterator_types = ["parallel"]}
      ins(%square : !t) outs(%x : !t) {
  ^bb0(%a: i32, %unused: i32):
    %r = arith.subi %zero, %a : i32
    linalg.yield %r : i32
  } -> !t
  %empty = tensor.empty(%n, %n) : tensor<?x?xi32>
  %outer = linalg.generic {
      indexing_maps = [affine_map<(i, j) -> (i)>, affine_map<(i, j) -> (j)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%negated, %x : !t, !t) outs(%empty : tensor<?x?xi32>) {
  ^bb0(%a: i32, %b: i32, %unused: i32):
    %r = arith.muli %a, %b : i32
    linalg.yield %r : i32
  } -> tensor<?x?xi32>
  return %outer : tensor<?x?xi32>
}

// RESULT{LITERAL}: [[-1, -2], [-4, -8]]
