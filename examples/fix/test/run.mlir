// RUN: fix-opt %s -lower-fix | FileCheck %s --check-prefix=LOWERED
// RUN: fix-opt %s --run --arg 3 | FileCheck %s

// LOWERED: scf.for {{.*}} -> (i32)
// (3/2)^3
// CHECK: 3.375
func.func @main(%n: i32) -> f64 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %whole = fix.from_int %n : !fix.q<8>
  %base = fix.half %whole : !fix.q<8>
  %cube = scf.for %i = %c0 to %c2 step %c1 iter_args(%power = %base) -> !fix.q<8> {
    %next = fix.mul %power * %base : !fix.q<8>
    scf.yield %next : !fix.q<8>
  }
  %real = fix.to_real %cube : !fix.q<8>
  return %real : f64
}
