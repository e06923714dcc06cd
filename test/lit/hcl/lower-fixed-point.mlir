// RUN: hclopt %s --run --arg -1.3125 --arg 2.75 | FileCheck %s --match-full-lines
// RUN: hclopt %s -lower-fixed-point | FileCheck %s --check-prefix=IR --implicit-check-not=hcl.

// IR: @top(%arg0: i8, %arg1: i8) -> (i8, i8, i8, i16, i1)
!q = !hcl.Fixed<8, 4>
func.func @top(%a: !q, %b: !q) -> (!q, !q, !q, i16, i1) {
  // The product, -3.609375, rounds down.
  // CHECK: -3.625
  %product = "hcl.mul_fixed"(%a, %b) : (!q, !q) -> !q
  // The quotient, -0.477, rounds toward zero.
  // CHECK-NEXT: -0.4375
  %quotient = "hcl.div_fixed"(%a, %b) : (!q, !q) -> !q
  // The sum, 8.25, wraps.
  // CHECK-NEXT: -7.75
  %double = "hcl.add_fixed"(%b, %b) : (!q, !q) -> !q
  %triple = "hcl.add_fixed"(%double, %b) : (!q, !q) -> !q
  // CHECK-NEXT: -2
  %floor = hcl.fixed_to_int(%a) : !q -> i16
  // The type is signed, whatever the predicate says.
  // CHECK-NEXT: 1
  %less = hcl.cmp_fixed ult, %a, %b : !q
  return %product, %quotient, %triple, %floor, %less : !q, !q, !q, i16, i1
}
