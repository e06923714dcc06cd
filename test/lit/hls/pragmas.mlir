// Each attribute and type that stands for a directive.
// RUN: hclopt %s --emit=hls 2> %t | FileCheck %s
// RUN: FileCheck %s --check-prefix=WARNING < %t

!banked = memref<8x6x4xi32, affine_map<(i, j, k) -> (i mod 2, j floordiv 2, k, i floordiv 2, j mod 2, 0)>>
// CHECK-LABEL: static void helper(
// CHECK-NEXT: #pragma HLS inline
func.func private @helper() attributes {inline} {
  return
}

// CHECK-LABEL: void top(uint8_t arg0[4], float arg1[4])
// CHECK-NEXT: #pragma HLS interface ap_memory port=arg1 storage_type=ram_s2p{{$}}
func.func @top(%a: memref<4xi8>, %b: memref<4xf32, 5>) attributes {itypes = "u_"} {
  // CHECK: #pragma HLS array_partition variable=banks cyclic factor=2 dim=1
  // CHECK-NEXT: #pragma HLS array_partition variable=banks block factor=3 dim=2
  // CHECK-NEXT: #pragma HLS array_partition variable=banks complete dim=3
  %banks = memref.alloc() {name = "banks"} : !banked
  // CHECK: #pragma HLS bind_storage variable=int_ type=ram_2p impl=uram
  %stored = memref.alloc() {name = "int"} : memref<4xi8, 34>
  // CHECK: #pragma HLS bind_storage variable=shift type=ram_1p impl=lutram
  // WARNING: warning: Vitis has no ram_1p in srl for an array, so 'shift' is ram_1p in lutram
  %shift = memref.alloc() {name = "shift"} : memref<4xi8, 65>
  // CHECK: hls::stream<ap_int<5>> link;
  // CHECK-NEXT: #pragma HLS stream variable=link depth=3
  %link = allo.stream_construct() {name = "link"} : !allo.stream<i5, 3>
  %x = arith.constant 1 : i8
  %y = arith.constant 1 : i32
  %z = arith.constant 1 : i5
  // CHECK: l_S_row: for (int row = 0; row < 4; row++) {
  // CHECK-NEXT: #pragma HLS pipeline II=2 rewind
  affine.for %i = 0 to 4 {
    // CHECK: #pragma HLS unroll factor=2
    affine.for %j = 0 to 4 {
      // CHECK: #pragma HLS unroll{{$}}
      affine.for %k = 0 to 4 {
        affine.store %x, %stored[%k] : memref<4xi8, 34>
        affine.store %x, %shift[%k] : memref<4xi8, 65>
        affine.store %y, %banks[%i, %j, %k] : !banked
      } {unroll = 0 : i32}
    } {unroll = 2 : i32}
  } {loop_name = "row", op_name = "S", pipeline_ii = 2 : i32, rewind}
  allo.stream_put(%link, [], %z) : !allo.stream<i5, 3> contains i5
  // CHECK: #pragma HLS pipeline off
  affine.for %i = 0 to 1 {
    %item = allo.stream_get(%link, []) : !allo.stream<i5, 3> -> i5
  } {pipeline_ii = 0 : i32}
  call @helper() : () -> ()
  return
}
