// RUN: hclopt %s -lower-structs | tee %t | hclopt --run --arg 0x321 | FileCheck %s --match-full-lines
// RUN: FileCheck %s --check-prefix=IR --implicit-check-not=hcl. < %t

!inner = !hcl.struct<i4, i4>
!outer = !hcl.struct<!inner, i4>

// Field 0 has the lowest bits, and the fields after a nested struct follow it.
// CHECK: 2
// CHECK-NEXT: 3
// IR: memref<i12>
func.func @top(%bits: i12) -> (i4, i4) {
  %whole = hcl.int_to_struct(%bits) : i12 -> !outer
  %cell = memref.alloca() : memref<!outer>
  memref.store %whole, %cell[] : memref<!outer>
  %again = memref.load %cell[] : memref<!outer>
  %pair = hcl.struct_get %again[0] : !outer -> !inner
  %middle = hcl.struct_get %pair[1] : !inner -> i4
  %high = hcl.struct_get %again[1] : !outer -> i4
  return %middle, %high : i4, i4
}
