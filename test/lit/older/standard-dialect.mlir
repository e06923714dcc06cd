// The standard dialect of LLVM 13, whose ops had no prefix, and a whole program in it.
// RUN: hclopt %s 2>&1 | FileCheck %s
// RUN: hclopt %s --run --arg [3,-4] | FileCheck %s --check-prefix=RESULT

// CHECK: note: upgraded older syntax: `type` in aliases, func, std ops
!word = type i32

// CHECK-LABEL: func.func private @scalars(%arg0: i32, %arg1: f32)
func private @scalars(%n: !word, %x: f32) {
  // CHECK-NEXT: %0 = arith.divsi %arg0, %arg0 : i32
  %0 = divi_signed %n, %n : i32
  // CHECK-NEXT: arith.extsi %0 : i32 to i64
  %1 = sexti %0 : i32 to i64
  // CHECK-NEXT: arith.addi %arg0, %arg0 : i32
  %2 = "std.addi"(%n, %n) : (i32, i32) -> i32
  // CHECK-NEXT: %3 = arith.cmpf olt, %arg1, %arg1 : f32
  %3 = cmpf "olt", %x, %x : f32
  // CHECK-NEXT: cf.assert %3, "no"
  assert %3, "no"
  // CHECK-NEXT: vector.broadcast %arg1 : f32 to vector<4xf32>
  %4 = splat %x : vector<4xf32>
  // CHECK-NEXT: tensor.splat %arg1 : tensor<4xf32>
  %5 = splat %x : tensor<4xf32>
  return
}

builtin.func private @twice(%x: i32) -> i32 {
  %y = addi %x, %x : i32
  return %y : i32
}

// RESULT: [6, -8]
func @main(%m: memref<2xi32>) -> memref<2xi32> {
  affine.for %i = 0 to 2 {
    %x = load %m[%i] : memref<2xi32>
    %y = call @twice(%x) : (i32) -> i32
    store %y, %m[%i] : memref<2xi32>
  }
  br ^done
^done:
  return %m : memref<2xi32>
}
