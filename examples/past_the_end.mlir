// The loop runs once too often.
func.func private @at(%m: memref<4xi32>, %i: index) -> i32 {
  %x = memref.load %m[%i] : memref<4xi32>
  return %x : i32
}
func.func @main(%m: memref<4xi32>) -> i32 {
  %zero = arith.constant 0 : i32
  %sum = affine.for %i = 0 to 5 iter_args(%total = %zero) -> i32 {
    %x = func.call @at(%m, %i) : (memref<4xi32>, index) -> i32
    %next = arith.addi %total, %x : i32
    affine.yield %next : i32
  }
  return %sum : i32
}
