// RUN: hclopt %s -memref-dce | FileCheck %s --check-prefix=IR --implicit-check-not=dead --implicit-check-not=affine.for
// RUN: hclopt %s --run --arg 3 | FileCheck %s --match-full-lines
// RUN: hclopt %s --pipeline=cleanup --run --arg 3 | FileCheck %s --match-full-lines

!m = memref<2xi32>

func.func private @noisy(%x: i32) -> i32 {
  vector.print %x : i32
  return %x : i32
}
func.func private @first(%m: !m) -> i32 {
  %x = affine.load %m[0] : !m
  return %x : i32
}

// CHECK: 3
// CHECK: [3,  3]
// CHECK-NEXT: [3, 3]
// CHECK-NEXT: 3
// CHECK-NEXT: 3
// IR-LABEL: @top
// IR: call @noisy
// IR-COUNT-5: memref.alloc
func.func @top(%x: i32) -> (!m, i32, i32) {
  %feeder = memref.alloc() {name = "dead, once its reader is"} : !m
  %sink = memref.alloc() {name = "dead"} : memref<2x!hcl.struct<i32>>
  %loud = call @noisy(%x) : (i32) -> i32
  %part = memref.subview %feeder[0] [1] [1] : !m to memref<1xi32, strided<[1]>>
  linalg.fill ins(%loud : i32) outs(%part : memref<1xi32, strided<[1]>>)
  affine.for %i = 0 to 2 {
    %y = affine.load %feeder[%i] : !m
    %z = arith.muli %y, %y {dead} : i32
    %s = hcl.struct_construct(%z) {dead} : i32 -> <i32>
    affine.store %s, %sink[%i] : memref<2x!hcl.struct<i32>>
  }
  memref.dealloc %feeder : !m

  %copied = memref.alloc() : !m
  %returned = memref.alloc() : !m
  %passed = memref.alloc() : !m
  %printed = memref.alloc() : !m
  %viewed = memref.alloc() : !m
  linalg.fill ins(%x : i32) outs(%copied : !m)
  memref.copy %copied, %returned : !m to !m
  linalg.fill ins(%x : i32) outs(%passed : !m)
  linalg.fill ins(%x : i32) outs(%printed : !m)
  linalg.fill ins(%x : i32) outs(%viewed : !m)
  hcl.print_memref(%printed) : !m
  %a = call @first(%passed) : (!m) -> i32
  %view = memref.cast %viewed : !m to memref<?xi32>
  %b = affine.load %view[1] : memref<?xi32>
  return %returned, %a, %b : !m, i32, i32
}
