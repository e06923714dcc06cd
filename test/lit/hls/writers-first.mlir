// C simulation runs the kernels in order, so the writer moves up.
// RUN: hclopt %s --emit=hls | FileCheck %s

// CHECK: void top()
// CHECK: source(s);
// CHECK-NEXT: sink(s);
!s = !allo.stream<i32, 1>
func.func @sink(%s: !s) {
  %x = allo.stream_get(%s, []) : !s -> i32
  return
}
func.func @source(%s: !s) {
  %x = arith.constant 1 : i32
  allo.stream_put(%s, [], %x) : !s contains i32
  return
}
func.func @top() attributes {dataflow} {
  %s = allo.stream_construct() {name = "s"} : !s
  call @sink(%s) : (!s) -> ()
  call @source(%s) : (!s) -> ()
  return
}
