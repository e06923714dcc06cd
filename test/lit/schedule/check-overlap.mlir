// RUN: hclopt %s --check-overlap | FileCheck %s

// CHECK-LABEL: @marked
// CHECK-NOT:   hclopt.apart
// CHECK:       cf.assert {{.*}}"argument 0 and argument 1 overlap
func.func @marked(%source: memref<4xi32>, %target: memref<4xi32>) attributes {hclopt.apart} {
  memref.copy %source, %target : memref<4xi32> to memref<4xi32>
  return
}

// CHECK-LABEL: @only_reads
// CHECK-NOT:   cf.assert
func.func @only_reads(%a: memref<i32>, %b: memref<i32>) -> (i32, i32) attributes {hclopt.apart} {
  %x = memref.load %a[] : memref<i32>
  %y = memref.load %b[] : memref<i32>
  return %x, %y : i32, i32
}
