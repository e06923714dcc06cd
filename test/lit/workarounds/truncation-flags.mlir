// Only the second truncation promises to lose nothing.
// DEFINE: %{run} = --run --arg 65537
// RUN: hclopt %s %{run} | FileCheck %s --match-full-lines
// RUN: hclopt %s --pipeline=cleanup %{run} | FileCheck %s --match-full-lines
// RUN: hclopt %s --pipeline=optimize %{run} | FileCheck %s --match-full-lines
// RUN: hclopt %s -canonicalize | FileCheck %s --check-prefix=UPSTREAM

func.func @main(%x: i32) -> i32 {
  %half = arith.trunci %x : i32 to i16
  %byte = arith.trunci %half overflow<nuw> : i16 to i8
  %wide = arith.extui %byte : i8 to i32
  return %wide : i32
}

// CHECK: 1
// UPSTREAM: arith.trunci %arg0 overflow<nuw> : i32 to i8
