// Allo does not cast what it puts into a stream, so a put converts as C++ does.
// RUN: hclopt %s --run --arg -3 --arg 253 --arg 4294967301 --arg '[[1, 2], [3, 4]]' | FileCheck %s --match-full-lines

!words = !allo.stream<i32, 4>
!blocks = !allo.stream<memref<2xi32>, 1>
!column = memref<2xi32, strided<[2], offset: 1>>

// CHECK: -3
// CHECK-NEXT: 253
// CHECK-NEXT: 5
// CHECK-NEXT: [2, 4]
func.func @top(%signed: i8, %unsigned: i8, %wide: i40, %m: memref<2x2xi32>) -> (i32, i32, i32, memref<2xi32>)
    attributes {itypes = "suss"} {
  %words = allo.stream_construct() : !words
  allo.stream_put(%words, [], %signed) : !words contains i8
  allo.stream_put(%words, [], %unsigned) : !words contains i8
  allo.stream_put(%words, [], %wide) : !words contains i40
  %0 = allo.stream_get(%words, []) : !words -> i32
  %1 = allo.stream_get(%words, []) : !words -> i32
  %2 = allo.stream_get(%words, []) : !words -> i32
  %blocks = allo.stream_construct() : !blocks
  %column = memref.subview %m[0, 1] [2, 1] [1, 1] : memref<2x2xi32> to !column
  allo.stream_put(%blocks, [], %column) : !blocks contains !column
  %3 = allo.stream_get(%blocks, []) : !blocks -> memref<2xi32>
  return %0, %1, %2, %3 : i32, i32, i32, memref<2xi32>
}
