// RUN: fix-opt %s -split-input-file -verify-diagnostics -verify-roundtrip | FileCheck %s

// CHECK: fix.add %arg0 + %arg0 : !fix.q<4>
func.func @twice(%x: !fix.q<4>) -> !fix.q<4> {
  %y = "fix.add"(%x, %x) : (!fix.q<4>, !fix.q<4>) -> !fix.q<4>
  return %y : !fix.q<4>
}

// -----

func.func @mixed(%x: !fix.q<4>, %y: !fix.q<8>) {
  // expected-error @+1 {{requires the same type for all operands and results}}
  %z = "fix.add"(%x, %y) : (!fix.q<4>, !fix.q<8>) -> !fix.q<4>
  return
}
