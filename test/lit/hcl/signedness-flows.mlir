// Signedness follows a value through slices, branches, loops and calls.
// RUN: hclopt %s --run --arg 200 --arg 1 | FileCheck %s --match-full-lines

!q = !hcl.Fixed<16, 4>

func.func private @same(%x: i8) -> i8 attributes {itypes = "u"} {
  return %x : i8
}

// CHECK: 12.0
// CHECK-COUNT-3: 200.0
func.func @top(%x: i8, %c: i1) -> (!q, !q, !q, !q) attributes {itypes = "uu"} {
  %four = arith.constant 4 : index
  %seven = arith.constant 7 : index
  %slice = hcl.get_slice(%x : i8, %seven, %four) -> i4
  %chosen = scf.if %c -> i8 {
    scf.yield %x : i8
  } else {
    %one = arith.constant 1 : i8
    scf.yield %one : i8
  }
  %carried = affine.for %i = 0 to 2 iter_args(%each = %x) -> i8 {
    affine.yield %each : i8
  }
  %returned = call @same(%x) : (i8) -> i8
  %0 = hcl.int_to_fixed(%slice) : i4 -> !q
  %1 = hcl.int_to_fixed(%chosen) : i8 -> !q
  %2 = hcl.int_to_fixed(%carried) : i8 -> !q
  %3 = hcl.int_to_fixed(%returned) : i8 -> !q
  return %0, %1, %2, %3 : !q, !q, !q, !q
}
