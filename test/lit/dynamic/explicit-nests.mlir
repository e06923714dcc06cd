// RUN: hclopt %s --pass-pipeline='gpu.module(func.func(affine-scalrep)),func.func(affine-scalrep)' 2> %t \
// RUN:   | FileCheck %s --check-prefixes=CHECK,MISSED
// RUN: FileCheck %s --check-prefix=WARNING < %t
// RUN: hclopt %s --pass-pipeline='any(func.func(affine-scalrep)),func.func(affine-scalrep)' 2> %t \
// RUN:   | FileCheck %s --check-prefixes=CHECK,MISSED
// RUN: FileCheck %s --check-prefix=WARNING < %t
// RUN: hclopt %s --pass-pipeline='dynamic(affine-scalrep)' 2> %t | FileCheck %s --check-prefixes=CHECK,REACHED
// RUN: count 0 < %t
// RUN: hclopt %s -affine-scalrep --run --entry deep --arg 5 | FileCheck %s --check-prefix=RESULT

// CHECK-LABEL: @shallow
// CHECK-NEXT: return %arg0
func.func @shallow(%x: i32) -> i32 {
  %cell = memref.alloc() : memref<i32>
  affine.store %x, %cell[] : memref<i32>
  %y = affine.load %cell[] : memref<i32>
  return %y : i32
}

gpu.module @kernels {
  // CHECK-LABEL: @device
  // CHECK-NEXT: return %arg0
  func.func @device(%x: i32) -> i32 {
    %cell = memref.alloc() : memref<i32>
    affine.store %x, %cell[] : memref<i32>
    %y = affine.load %cell[] : memref<i32>
    return %y : i32
  }
}

module @outer {
  module @inner {
    // CHECK-LABEL: @deep
    // MISSED: affine.load
    // REACHED-NEXT: return %arg0
    // RESULT: {{^}}5{{$}}
    // WARNING: :[[@LINE+2]]:5: warning: the nesting of affine-scalrep misses 1 deeper function: @outer::@inner::@deep
    // WARNING: dynamic(affine-scalrep)
    func.func @deep(%x: i32) -> i32 {
      %cell = memref.alloc() : memref<i32>
      affine.store %x, %cell[] : memref<i32>
      %y = affine.load %cell[] : memref<i32>
      return %y : i32
    }
  }
}
