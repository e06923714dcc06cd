// RUN: hclopt %s --run --arg 100 | FileCheck %s --match-full-lines
// The loads of a FIFO look alike, but must not be merged or forwarded.
// RUN: hclopt %s -inline -affine-scalrep -cse -lower-affine | hclopt --run --arg 100 | FileCheck %s --match-full-lines
// RUN: not hclopt %s --run --arg 101 2>&1 | FileCheck %s --check-prefix=EMPTY

!fifo = memref<1xi32, "stream:2">
!lanes = memref<2x8xi32, "stream:2;ST">
!rows = !allo.stream<memref<2x3xi8>, 1>

allo.stream_global @pipes : !allo.stream<!allo.Fixed<8, 1>, 2> [2]

func.func private @produce(%out: !fifo) {
  affine.for %i = 0 to 200 {
    %x = arith.index_cast %i : index to i32
    affine.store %x, %out[0] : !fifo
  }
  return
}

func.func private @consume(%in: !fifo, %pairs: index) -> i32 {
  %zero = arith.constant 0 : i32
  %sum = affine.for %i = 0 to %pairs iter_args(%total = %zero) -> i32 {
    // EMPTY: streams.mlir:[[@LINE+1]]:10: error: stream 'numbers' is read while it is empty
    %a = affine.load %in[%i] : !fifo
    %b = affine.load %in[%i] : !fifo
    %step = arith.subi %b, %a : i32
    %next = arith.addi %total, %step : i32
    affine.yield %next : i32
  }
  return %sum : i32
}

// CHECK: 100
// CHECK-NEXT: 7
// CHECK-NEXT: {{\[}}[1, 4], [2, 5], [3, 6]]
// CHECK-NEXT: 7.0
memref.global "private" constant @grid : memref<2x3xi8> = dense<[[1, 2, 3], [4, 5, 6]]>
func.func @top(%pairs: index) -> (i32, i32, memref<3x2xi8>, !allo.Fixed<8, 1>) {
  %fifo = memref.alloc() {name = "numbers"} : !fifo
  call @produce(%fifo) : (!fifo) -> ()
  %sum = call @consume(%fifo, %pairs) : (!fifo, index) -> i32

  %seven = arith.constant 7 : i32
  %lanes = memref.alloc() : !lanes
  affine.store %sum, %lanes[0, 5] : !lanes
  affine.store %seven, %lanes[1, 0] : !lanes
  %second = affine.load %lanes[1, 5] : !lanes

  %rows = allo.stream_construct() : tensor<2x!rows>
  %grid = memref.get_global @grid : memref<2x3xi8>
  allo.stream_put(%rows, [1], %grid) : tensor<2x!rows> contains memref<2x3xi8>
  %got = allo.stream_get(%rows, [1]) : tensor<2x!rows> -> memref<2x3xi8>
  %turned = allo.transform_layout %got offsets = [0, 0] sizes = [3, 2] strides = [1, 3] : memref<2x3xi8> -> memref<3x2xi8>

  %c0 = arith.constant 0 : index
  %fixed = allo.int_to_fixed(%seven) : i32 -> !allo.Fixed<8, 1>
  allo.put_stream_global %fixed, @pipes[1] : !allo.Fixed<8, 1>
  %back = allo.get_stream_global @pipes[%c0 + 1] : !allo.Fixed<8, 1>
  return %sum, %second, %turned, %back : i32, i32, memref<3x2xi8>, !allo.Fixed<8, 1>
}
