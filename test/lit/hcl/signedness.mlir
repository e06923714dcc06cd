// cse merges the two constants, and only one of them is unsigned.
// RUN: hclopt %s --run | FileCheck %s --match-full-lines
// RUN: hclopt %s -canonicalize -cse --run | FileCheck %s --match-full-lines
// RUN: hclopt %s -canonicalize -cse | hclopt --run | FileCheck %s --match-full-lines

// CHECK: -56.0
// CHECK-NEXT: 200.0
// CHECK-NEXT: 65480.0
func.func @top() -> (!hcl.Fixed<16, 4>, !hcl.Fixed<16, 4>, !hcl.UFixed<16, 0>) {
  %signed = arith.constant -56 : i8
  %unsigned = arith.constant {unsigned} -56 : i8
  %0 = hcl.int_to_fixed(%signed) : i8 -> !hcl.Fixed<16, 4>
  %1 = hcl.int_to_fixed(%unsigned) : i8 -> !hcl.Fixed<16, 4>
  %2 = hcl.int_to_fixed(%signed) {unsigned} : i8 -> !hcl.UFixed<16, 0>
  return %0, %1, %2 : !hcl.Fixed<16, 4>, !hcl.Fixed<16, 4>, !hcl.UFixed<16, 0>
}
