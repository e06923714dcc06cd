// The constants of type i1 in a body keep their values.
// DEFINE: %{run} = --run --arg '[0, 1, 1]' | FileCheck %s --match-full-lines
// RUN: hclopt %s %{run}
// RUN: hclopt %s --pipeline=optimize %{run}

!t = tensor<3xi1>
func.func @main(%t: !t) -> (!t, !t) {
  %room = tensor.empty() : !t
  %same = linalg.map ins(%t : !t) outs(%room : !t) (%x: i1, %old: i1) {
    %false = arith.constant false
    %y = arith.subi %false, %x : i1
    linalg.yield %y : i1
  }
  %opposite = linalg.map ins(%t : !t) outs(%room : !t) (%x: i1, %old: i1) {
    %true = arith.constant true
    %y = arith.subi %true, %x : i1
    linalg.yield %y : i1
  }
  return %same, %opposite : !t, !t
}

// CHECK: [0, 1, 1]
// CHECK-NEXT: [1, 0, 0]
