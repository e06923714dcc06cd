// A loop ends at its bound, also where one more step would wrap its counter around.
// DEFINE: %{run} = --run --arg 127
// RUN: hclopt %s %{run} | FileCheck %s --match-full-lines
// RUN: hclopt %s --pipeline=cleanup %{run} | FileCheck %s --match-full-lines
// RUN: hclopt %s --pipeline=optimize %{run} | FileCheck %s --match-full-lines
// RUN: hclopt %s -convert-scf-to-cf %{run} | FileCheck %s --check-prefix=UPSTREAM --match-full-lines

func.func @main(%end: i8) -> i8 {
  %zero = arith.constant 0 : i8
  %one = arith.constant 1 : i8
  %step = arith.constant 85 : i8
  %trips = scf.for %i = %zero to %end step %step iter_args(%count = %zero) -> i8 : i8 {
    %more = arith.addi %count, %one : i8
    scf.yield %more : i8
  }
  return %trips : i8
}

// CHECK: 2
// UPSTREAM: -125
