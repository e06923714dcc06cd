// All 64 bits of a key count, and those of a case.
// DEFINE: %{run} = --run --arg 8589934594
// RUN: hclopt %s %{run} | FileCheck %s --match-full-lines
// RUN: hclopt %s --pipeline=cleanup %{run} | FileCheck %s --match-full-lines
// RUN: hclopt %s --pipeline=optimize %{run} | FileCheck %s --match-full-lines
// RUN: hclopt %s -convert-scf-to-cf %{run} | FileCheck %s --check-prefix=UPSTREAM --match-full-lines

func.func @main(%key: index) -> (i32, i32) {
  %no = arith.constant 0 : i32
  %yes = arith.constant 1 : i32
  %is_two = scf.index_switch %key -> i32
  case 2 { scf.yield %yes : i32 }
  default { scf.yield %no : i32 }
  %is_large = scf.index_switch %key -> i32
  case 5 { scf.yield %no : i32 }
  case 8589934594 { scf.yield %yes : i32 }
  default { scf.yield %no : i32 }
  return %is_two, %is_large : i32, i32
}

// CHECK: 0
// CHECK: 1
// UPSTREAM: 1
// UPSTREAM: 1
