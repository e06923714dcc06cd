// RUN: hclopt %s 2> %t | FileCheck %s --check-prefix=IR
// RUN: FileCheck %s --check-prefix=NOTE < %t
// RUN: hclopt %s --run --arg 128 | FileCheck %s --match-full-lines

// NOTE-COUNT-1: note: upgraded older syntax:
// NOTE-NOT: note
// IR: itypes = "u", otypes = "u"
// CHECK: [135]
// CHECK-NEXT: 135
func @top(%x: i8) -> i8 attributes {extra_itypes = "u", extra_otypes = "u"} {
  %i = hcl.create_loop_handle "i" : !hcl.LoopHandle
  %s = hcl.create_stage_handle "fill" : !hcl.StageHandle
  %on = arith.constant true
  affine.for %k = 0 to 3 {
    hcl.set_bit(%x : i8, %k, %on : i1)
  } {loop_name = "i", stage_name = "fill"}
  // IR: %[[LOOP:.*]] = hcl.create_loop_handle %{{.*}}, "i"
  // IR: hcl.unroll(%[[LOOP]], 3)
  hcl.unroll(%s, %i, 3)
  %cell = memref.alloc() {unsigned} : memref<1xi8>
  affine.store %x, %cell[0] : memref<1xi8>
  // IR: hcl.print_memref
  hcl.print(%cell) : memref<1xi8>
  return %x : i8
}
