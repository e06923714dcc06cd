// The second view has the first's type, and every third element.
// DEFINE: %{run} = --run --arg '[0, 1, 2, 3, 4, 5]' --arg 2 --arg 3
// RUN: hclopt %s %{run} | FileCheck %s --match-full-lines
// RUN: hclopt %s --pipeline=cleanup %{run} | FileCheck %s --match-full-lines
// RUN: hclopt %s --pipeline=optimize %{run} | FileCheck %s --match-full-lines
// RUN: hclopt %s -canonicalize %{run} | FileCheck %s --check-prefix=UPSTREAM --match-full-lines

!view = memref<2xi32, strided<[?]>>
func.func private @last(%view: !view, %stride: index) -> i32 {
  %other = memref.reinterpret_cast %view to offset: [0], sizes: [2], strides: [%stride] : !view to !view
  %x = affine.load %other[1] : !view
  return %x : i32
}
func.func @main(%m: memref<6xi32>, %first: index, %second: index) -> i32 {
  %view = memref.reinterpret_cast %m to offset: [0], sizes: [2], strides: [%first] : memref<6xi32> to !view
  %x = call @last(%view, %second) : (!view, index) -> i32
  return %x : i32
}

// CHECK: 3
// UPSTREAM: 2
