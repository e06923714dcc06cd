// What is printed reads back to the same text, in custom and in generic form.
// RUN: hclopt %s -o %t
// RUN: FileCheck %s --implicit-check-not=ptr.ptr --implicit-check-not=signedness < %t
// RUN: hclopt %t | diff - %t
// RUN: hclopt %s -mlir-print-op-generic | hclopt | diff - %t
// RUN: not hclopt %s --emit=bytecode 2>&1 | FileCheck %s --check-prefix=BYTECODE
// RUN: hclopt %s -print-ir 2>&1 | FileCheck %s --implicit-check-not=ptr.ptr

// BYTECODE: bytecode cannot hold hcl types
!q = !hcl.Fixed<8, 4>
!s = !hcl.struct<!q, ui8>
!m = memref<4x4xi32>
#swap = affine_map<(i, j) -> (j, i)>

memref.global "private" @raw : memref<2xi64> = dense<[1, 2]>
allo.stream_global @pipes : !allo.stream<i8, 2> [4, 2]

hcl.customization @plan(%l: !hcl.LoopHandle, %m: memref<?x!hcl.Type>) {
  parallel(%l)
  hcl.end
}

// CHECK: func.func @values(%arg0: !hcl.Fixed<8, 4>, %arg1: i16, %arg2: index, %arg3: i1, %arg4: ui8)
func.func @values(%q: !q, %x: i16, %i: index, %b: i1, %u: ui8) {
  %0 = "hcl.mul_fixed"(%q, %q) : (!q, !q) -> !q
  %1 = hcl.cmp_fixed "sle", %q, %q {note = "!hcl.Fixed<1, 1> stays text"} : !q
  %2 = hcl.int_to_fixed(%x) : i16 -> !hcl.UFixed<12, 2>
  %3 = hcl.get_global_fixed @raw : memref<2x!q> {unsigned}
  %4 = hcl.set_slice(%x : i16, %i, %i, %b : i1) -> i16
  %5 = hcl.bit_reverse(%x : i16) {unsigned}
  %6 = hcl.logical_or %b, %b : i1, i1 -> i1
  %7 = hcl.and { func.call @values(%q, %x, %i, %b, %u) : (!q, i16, index, i1, ui8) -> ()  hcl.yield %b : i1 } : i1
  %8 = hcl.or { hcl.yield %b : i1 }, { hcl.yield %7 : i1 } : i1
  %9 = hcl.struct_construct(%q, %u) : !q, ui8 -> !s
  %10 = "hcl.struct_get"(%9) <{index = 1 : i64}> : (!s) -> ui8
  hcl.print() {format = "\0A"}
  hcl.print(%x, %q) {format = "%d %f"} : i16, !q
  hcl.print_memref(%3) : memref<2x!q>
  return
}

func.func @schedule(%m: !m, %any: memref<?x!hcl.Type>) {
  %s = hcl.create_op_handle "s"
  %i = hcl.create_loop_handle %s, "i"
  %o, %n = hcl.split(%i, 4)
  %t:4 = hcl.tile(%o, %n, 2, 2)
  hcl.reorder(%t#1, %t#0)
  %f = hcl.fuse(%o, %n)
  hcl.unroll(%i)
  hcl.pipeline(%i, 2)
  hcl.bind(%i, ThreadIdxY)
  %u = hcl.unfold(%i, 2)
  hcl.compute_at(%s, %s, %i)
  hcl.partition(%m : !m, BlockPartition, 1, 2)
  %0 = hcl.reuse_at(%m : !m, %i) -> !m
  %1 = hcl.reshape %m : !m to memref<16xi32>
  %2 = hcl.reform(%m : !m) {layout = #swap} -> !m
  hcl.replace(%m : !m, %0 : !m)
  hcl.outline(%s, %s) {unify = "f"}
  hcl.inter_kernel_to(%m : !m, %s, -1)
  hcl.host_xcel_to(%m : !m, FPGADevice)
  %3 = hcl.to(%m : !m, %u) {pe_index = [2]} -> !m
  hcl.clone(@values, %s)
  hcl.apply @plan(%i, %any) : (!hcl.LoopHandle, memref<?x!hcl.Type>) -> ()
  return
}

func.func @allo(%q: !allo.Fixed<8, 4>, %v: i8, %i: index, %m: memref<2x3xi8>, %fifo: memref<4xi8, "stream:2">) {
  %0 = allo.shl_fixed(%q, %v) : {unsigned} (!allo.Fixed<8, 4>, i8) -> !allo.Fixed<8, 4>
  %f = allo.stream_construct() : !allo.stream<i8, 2>
  allo.stream_put(%f, %v) : !allo.stream<i8, 2> contains i8
  %1 = allo.stream_get(%f, []) : !allo.stream<i8, 2> -> i8
  %2 = allo.get_stream_global @pipes[%i + 1, symbol(%i)] : i8
  allo.put_stream_global %v, @pipes[%i, 0] : i8
  %3 = allo.transform_layout %m offsets = [0, 0] sizes = [3, 2] strides = [1, 3] : memref<2x3xi8> -> memref<3x2xi8>
  allo.grid_map(%m) sharding = [[0, -1]] grid = [2] { ^bb0(%p: memref<1x3xi8>): allo.yield } : memref<2x3xi8>
  affine.store %v, %fifo[0] : memref<4xi8, "stream:2">
  return
}
