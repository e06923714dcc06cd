// RUN: hclopt %s --pipeline=lower-llvm | FileCheck %s --check-prefix=IR --implicit-check-not=hclopt
// RUN: hclopt %s --run --arg 3 | FileCheck %s --match-full-lines
// RUN: hclopt %s --emit=llvm | FileCheck %s --check-prefix=LLVM

// IR: gpu.module @device {
// IR-NOT: module
// IR: llvm.func @cube
// LLVM-DAG: define i32 @cube
gpu.module @device {
  func.func private @helper(%x: i32) -> tensor<2xi32> {
    %t = tensor.splat %x : tensor<2xi32>
    return %t : tensor<2xi32>
  }
  func.func @cube(%x: i32) -> i32 {
    %c1 = arith.constant 1 : index
    %three = arith.constant 3 : i32
    %t = call @helper(%x) : (i32) -> tensor<2xi32>
    %y = tensor.extract %t[%c1] : tensor<2xi32>
    %same = arith.cmpi eq, %x, %y : i32
    cf.assert %same, "the splat lost its value"
    vector.print %y : i32
    %r = math.ipowi %y, %three : i32
    return %r : i32
  }
}

// IR: module @host
// LLVM-DAG: define i32 @main
module @host {
  func.func private @cube(i32) -> i32
  func.func private @helper(%x: i32) -> i32 {
    %r = math.ipowi %x, %x : i32
    return %r : i32
  }
  // CHECK: 27
  // CHECK-NEXT: 19683
  func.func @main(%x: i32) -> i32 {
    %y = call @helper(%x) : (i32) -> i32
    %z = call @cube(%y) : (i32) -> i32
    return %z : i32
  }
}
