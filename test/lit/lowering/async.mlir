// RUN: hclopt %s --run --arg 20 | FileCheck %s --match-full-lines
// References that are counted already are not counted again.
// RUN: hclopt %s -async-func-to-async-runtime -async-to-async-runtime -async-runtime-ref-counting --run --arg 20 \
// RUN:   | FileCheck %s --match-full-lines

async.func @double(%x: i32) -> !async.value<i32> {
  %y = arith.addi %x, %x : i32
  return %y : i32
}

// CHECK: 42
func.func @main(%x: i32) -> i32 {
  %token, %later = async.execute -> !async.value<i32> {
    %one = arith.constant 1 : i32
    %sum = affine.for %i = 0 to 1 iter_args(%total = %x) -> i32 {
      %next = arith.addi %total, %one : i32
      affine.yield %next : i32
    }
    async.yield %sum : i32
  }
  %y = async.await %later : !async.value<i32>
  %doubled = async.call @double(%y) : (i32) -> !async.value<i32>
  %z = async.await %doubled : !async.value<i32>
  return %z : i32
}
