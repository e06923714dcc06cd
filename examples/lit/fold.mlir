// RUN: mlir-opt %s -split-input-file -verify-diagnostics -canonicalize | FileCheck %s

// CHECK: arith.constant 4
func.func @four() -> i32 {
  %two = arith.constant 2 : i32
  %four = arith.addi %two, %two : i32
  return %four : i32
}

// -----

func.func @none() -> i32 {
  // expected-error@+1 {{has 0 operands}}
  return
}
