// RUN: not fix-opt %s -canonicalize -join-halves -cse --check-each 2>&1 | FileCheck %s

// CHECK: error: join-halves changes what the program does
// CHECK: for @mean(1, 1)
func.func @mean(%a: !fix.q<8>, %b: !fix.q<8>) -> !fix.q<8> {
  %half_a = fix.half %a : !fix.q<8>
  %half_b = fix.half %b : !fix.q<8>
  %mean = fix.add %half_a + %half_b : !fix.q<8>
  return %mean : !fix.q<8>
}
