// A script beside the program is no part of it.
// RUN: hclopt %s -drop-transform-scripts | FileCheck %s
// DEFINE: %{run} = --run --arg 7 | FileCheck %s --check-prefix=RESULT --match-full-lines
// RUN: hclopt %s %{run}
// RUN: hclopt %s -drop-transform-scripts %{run}

// CHECK: func.func @main
// CHECK-NOT: transform.named_sequence
func.func @main(%x: i32) -> i32 {
  return %x : i32
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    transform.yield
  }
}

// RESULT: 7
