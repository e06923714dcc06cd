// RUN: hclopt %s -widen-interface | tee %t | hclopt --run --arg 0 --arg '[-3, 17]' | FileCheck %s --match-full-lines
// RUN: FileCheck %s --check-prefix=IR < %t

// Arguments are truncated, and each result is extended by its own letter.
// IR: @top(%arg0: i8, %arg1: memref<2xi64>) -> (memref<2xi64>, memref<2xi64>)
// CHECK: [-3, 1]
// CHECK-NEXT: [13, 1]
func.func @top(%n: i8, %m: memref<2xi4>) -> (memref<2xi4>, memref<2xi4>) attributes {top, itypes = "ss", otypes = "su"} {
  return %m, %m : memref<2xi4>, memref<2xi4>
}
