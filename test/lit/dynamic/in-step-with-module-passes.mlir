// Only inlining brings the store and the load together, so the order of the passes shows.
// RUN: hclopt %s -inline -affine-scalrep | FileCheck %s --check-prefix=FORWARDED
// RUN: hclopt %s -affine-scalrep -inline | FileCheck %s --check-prefix=KEPT

module @inner {
  func.func private @put(%x: i32, %cell: memref<i32>) {
    affine.store %x, %cell[] : memref<i32>
    return
  }
  // FORWARDED: return %arg0
  // KEPT: affine.load
  func.func @main(%x: i32, %cell: memref<i32>) -> i32 {
    call @put(%x, %cell) : (i32, memref<i32>) -> ()
    %y = affine.load %cell[] : memref<i32>
    return %y : i32
  }
}
