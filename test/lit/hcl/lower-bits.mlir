// RUN: hclopt %s -lower-bits 2> %t | hclopt --run --arg 0x1234 --arg 4 | FileCheck %s --match-full-lines
// RUN: FileCheck %s --check-prefix=WARNING < %t

func.func @top(%x: i16, %four: index) -> (i1, i8, i16, i16, i4) {
  %eleven = arith.constant 11 : index
  %seven = arith.constant 7 : index
  %ones = arith.constant 15 : i4
  // CHECK: 1
  %bit = hcl.get_bit(%x : i16, %four) -> i1
  // 0x23. Both bounds are inclusive, and the high one comes first.
  // CHECK-NEXT: 35
  %slice = hcl.get_slice(%x : i16, %eleven, %four) -> i8
  // 0x12F4
  // CHECK-NEXT: 4852
  %changed = hcl.set_slice(%x : i16, %seven, %four, %ones : i4) -> i16
  // 0x2C48
  // CHECK-NEXT: 11336
  %mirrored = hcl.bit_reverse(%x : i16)
  // CHECK-NEXT: 0
  // WARNING: :[[#@LINE+1]]:12: warning: this slice is empty
  %empty = hcl.get_slice(%x : i16, %seven, %eleven) -> i4
  return %bit, %slice, %changed, %mirrored, %empty : i1, i8, i16, i16, i4
}
