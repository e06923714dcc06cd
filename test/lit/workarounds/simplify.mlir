// Upstream's patterns drop a cast to a byte and back, and a loop whose span overflows its type.
// DEFINE: %{run} = --run --arg 513
// RUN: hclopt %s -simplify %{run} | FileCheck %s --match-full-lines
// RUN: hclopt %s --pipeline=cleanup %{run} | FileCheck %s --match-full-lines
// RUN: hclopt %s --pipeline=optimize %{run} | FileCheck %s --match-full-lines
// RUN: hclopt %s -canonicalize %{run} | FileCheck %s --match-full-lines --check-prefix=UPSTREAM

func.func @main(%n: index) -> (index, i32) {
  %byte = arith.index_cast %n : index to i8
  %wrapped = arith.index_cast %byte : i8 to index
  %from = arith.constant -20000 : i16
  %to = arith.constant 20000 : i16
  %step = arith.constant 1 : i16
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %trips = scf.for %i = %from to %to step %step iter_args(%count = %zero) -> i32 : i16 {
    %next = arith.addi %count, %one : i32
    scf.yield %next : i32
  }
  return %wrapped, %trips : index, i32
}

// CHECK: 1
// CHECK: 40000
// UPSTREAM: 513
// UPSTREAM: 0
