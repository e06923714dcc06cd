// A reduction over no dimension still combines each element with its accumulator.
// RUN: hclopt %s -expand-empty-reductions | FileCheck %s --check-prefix=IR
// DEFINE: %{run} = --run --arg '[1, 50, 3]' --arg '[10, 20, 30]' | FileCheck %s --match-full-lines
// RUN: hclopt %s %{run}
// RUN: hclopt %s --pipeline=cleanup %{run}
// RUN: hclopt %s --pipeline=optimize %{run}
// RUN: hclopt %s -canonicalize --run --arg '[1, 50, 3]' --arg '[10, 20, 30]' | FileCheck %s --check-prefix=UPSTREAM

!v = vector<3xi32>
func.func @main(%source: !v, %start: !v) -> (!v, !v) {
  // IR: arith.addi %arg1, %arg0
  // CHECK: [11, 70, 33]
  %sum = vector.multi_reduction <add>, %source, %start [] : !v to !v
  // IR: arith.minsi
  // IR: arith.select
  // CHECK-NEXT: [1, 20, 30]
  %mask = vector.constant_mask [2] : vector<3xi1>
  %least = vector.mask %mask { vector.multi_reduction <minsi>, %source, %start [] : !v to !v } : vector<3xi1> -> !v
  return %sum, %least : !v, !v
}
// UPSTREAM: [1, 50, 3]
