// RUN: not hclopt %s --split-input-file --repair --run --arg '[5, 6]' --arg 7 2> %t | FileCheck %s
// RUN: FileCheck %s --check-prefix=REFUSED < %t

// Slices and the outputs of linalg ops are updates too.
// CHECK: [24, 20]
// CHECK-NEXT: [12, 24]
!t = tensor<2xi32>
func.func @top(%t: !t, %x: i32) -> (!t, !t) {
  %u = tensor.splat %x : !t
  affine.for %i = 0 to 2 {
    %sum = linalg.add ins(%t, %u : !t, !t) outs(%t : !t) -> !t
    %first = tensor.extract_slice %t[0] [1] [1] : !t to tensor<1xi32>
    %unused = tensor.insert_slice %first into %u[%i] [1] [1] : tensor<1xi32> into !t
  }
  return %sum, %u : !t, !t
}

// -----

// Only the outer loop fails to carry the tensor.
// CHECK: [26, 27]
!t = tensor<2xi32>
func.func @top(%t: !t, %x: i32) -> !t {
  affine.for %i = 0 to 3 {
    %inner = affine.for %j = 0 to 2 iter_args(%it = %t) -> !t {
      %old = tensor.extract %it[%j] : !t
      %new = arith.addi %old, %x : i32
      %next = tensor.insert %new into %it[%j] : !t
      affine.yield %next : !t
    }
  }
  return %inner : !t
}

// -----

// REFUSED: cannot mend this: {{.*}}one variable or of two
!t = tensor<2xi32>
func.func @both_returned(%t: !t, %x: i32) -> (!t, !t) {
  affine.for %i = 0 to 1 { %a = tensor.insert %x into %t[%i] : !t }
  affine.for %i = 1 to 2 { %b = tensor.insert %x into %t[%i] : !t }
  return %a, %b : !t, !t
}

// -----

// REFUSED: cannot mend this: {{.*}}one variable or of two
!t = tensor<2xi32>
func.func @two_labels(%t: !t, %x: i32) -> (!t, !t) {
  affine.for %i = 0 to 1 { %a = tensor.insert %x into %t[%i] {to = "A"} : !t }
  affine.for %i = 1 to 2 { %b = tensor.insert %x into %t[%i] {to = "B"} : !t }
  return %t, %b : !t, !t
}

// -----

// REFUSED: cannot mend this: {{.*}}one variable or of two
!t = tensor<2xi32>
func.func @earlier_one_returned(%t: !t, %x: i32) -> (!t, !t) {
  affine.for %i = 0 to 1 { %a = tensor.insert %x into %t[%i] : !t }
  affine.for %i = 1 to 2 { %b = tensor.insert %x into %t[%i] : !t }
  return %t, %a : !t, !t
}
