// The quotient is used in another block, at -O0.
// DEFINE: %{run} = --run -O0 --arg 9 --arg 1
// RUN: hclopt %s %{run} | FileCheck %s --match-full-lines
// RUN: hclopt %s --pipeline=cleanup %{run} | FileCheck %s --match-full-lines
// RUN: hclopt %s --pipeline=optimize %{run} | FileCheck %s --match-full-lines
// RUN: hclopt %s -convert-arith-to-llvm %{run} | FileCheck %s --check-prefix=UPSTREAM

func.func @main(%x: i13, %n: index) -> i13 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %divisor = arith.constant dense<-3> : vector<1xi13>
  %v = vector.from_elements %x : vector<1xi13>
  %r = scf.for %i = %c0 to %n step %c1 iter_args(%outer = %x) -> i13 {
    %quotient = arith.divsi %v, %divisor : vector<1xi13>
    %last = scf.for %j = %c0 to %n step %c1 iter_args(%inner = %x) -> i13 {
      %lane = vector.extract %quotient[%j] : i13 from vector<1xi13>
      scf.yield %lane : i13
    }
    scf.yield %last : i13
  }
  return %r : i13
}

// CHECK: -3
// UPSTREAM: {{^0$}}
