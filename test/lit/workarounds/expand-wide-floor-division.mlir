// The quotient of -7 and 2 is -4, in 128 bits too.
// RUN: hclopt %s -expand-wide-floor-division | FileCheck %s
// DEFINE: %{run} = --run --arg -7 --arg 2 | FileCheck %s --check-prefix=RESULT --match-full-lines
// RUN: hclopt %s %{run}
// RUN: hclopt %s -expand-wide-floor-division %{run}
// RUN: hclopt %s -convert-to-llvm --run --arg -7 --arg 2 | FileCheck %s --check-prefix=UPSTREAM

func.func @main(%a: i128, %b: i128) -> i128 {
  // CHECK-NOT: arith.floordivsi
  // CHECK: arith.divsi
  %q = arith.floordivsi %a, %b : i128
  return %q : i128
}

// RESULT: -4
// UPSTREAM: 18446744073709551612
