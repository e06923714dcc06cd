// This program is valid, so --repair only warns. Naming the pass carries the update, and keeps the loop's attributes.
// RUN: hclopt %s --repair --run --arg '[5, 6]' --arg 7 2>&1 | FileCheck %s
// RUN: hclopt %s -repair-tensor-updates | tee %t | hclopt --run --arg '[5, 6]' --arg 7 | FileCheck %s --check-prefix=NAMED
// RUN: grep 'loop_name = "i"' %t

func.func @top(%t: tensor<2xi32>, %x: i32) -> tensor<2xi32> {
  affine.for %i = 0 to 2 {
    // CHECK: :[[#@LINE+1]]:15: warning: this tensor update is thrown away
    %unused = tensor.insert %x into %t[%i] : tensor<2xi32>
  } {loop_name = "i"}
  // CHECK: [5, 6]
  // NAMED: [7, 7]
  return %t : tensor<2xi32>
}
