// A subgraph's ops may stand in any order.
// DEFINE: %{run} = --run --arg 5
// RUN: hclopt %s %{run} | FileCheck %s --match-full-lines
// RUN: hclopt %s --pipeline=cleanup %{run} | FileCheck %s --match-full-lines
// RUN: hclopt %s --pipeline=optimize %{run} | FileCheck %s --match-full-lines
// RUN: hclopt %s -convert-to-llvm | FileCheck %s --check-prefix=UPSTREAM

ml_program.subgraph @main(%x: i32) -> i32 {
  %z = arith.muli %y, %x : i32
  %y = arith.addi %x, %x : i32
  ml_program.output %z : i32
}
ml_program.func @other(%x: i32) -> i32 {
  ml_program.return %x : i32
}

// CHECK: 50
// UPSTREAM: ml_program.func
