// RUN: fix-opt %s -canonicalize -simplify-fix -sink-negations -canonicalize --check-each | FileCheck %s

// CHECK-LABEL: @twice_negated
// CHECK-NEXT: return %arg0
func.func @twice_negated(%x: !fix.q<4>) -> !fix.q<4> {
  %y = fix.neg %x : !fix.q<4>
  %z = fix.neg %y : !fix.q<4>
  return %z : !fix.q<4>
}

// CHECK-LABEL: @both_negated
// CHECK-NEXT: %0 = fix.add %arg0 + %arg1
// CHECK-NEXT: fix.neg %0
func.func @both_negated(%a: !fix.q<4>, %b: !fix.q<4>) -> !fix.q<4> {
  %minus_a = fix.neg %a : !fix.q<4>
  %minus_b = fix.neg %b : !fix.q<4>
  %sum = fix.add %minus_a + %minus_b : !fix.q<4>
  return %sum : !fix.q<4>
}

// CHECK-LABEL: @negated_difference
// CHECK-NEXT: %0 = fix.neg %arg0
// CHECK-NEXT: fix.add %0 + %arg1
func.func @negated_difference(%a: !fix.q<4>, %b: !fix.q<4>) -> !fix.q<4> {
  %minus_b = fix.neg %b : !fix.q<4>
  %difference = fix.add %a + %minus_b : !fix.q<4>
  %result = fix.neg %difference : !fix.q<4>
  return %result : !fix.q<4>
}
