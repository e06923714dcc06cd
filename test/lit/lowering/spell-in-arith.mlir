// DEFINE: %{run} = --run --arg=-7 --arg=-100 --arg '[6]'
// RUN: hclopt %s %{run} | FileCheck %s --match-full-lines
// RUN: hclopt %s -spell-in-arith %{run} | FileCheck %s --match-full-lines
// RUN: hclopt %s -spell-in-arith | FileCheck %s --check-prefix=IR --implicit-check-not='{{index\.|extended|atomic}}'

// IR: func.func @main
func.func @main(%i: index, %byte: i8, %m: memref<1xi8>) -> (index, i1, i8, i8, i1, i8, memref<1xi8>) {
  %c0 = index.constant 0
  %c2 = index.constant 2
  %half = index.floordivs %i, %c2
  %is_above = index.cmp ugt(%i, %c2)
  %_, %signed = arith.mulsi_extended %byte, %byte : i8
  %__, %unsigned = arith.mului_extended %byte, %byte : i8
  %___, %carry = arith.addui_extended %byte, %byte : i8, i1
  %old = memref.atomic_rmw mins %byte, %m[%c0] : (i8, memref<1xi8>) -> i8
  return %half, %is_above, %signed, %unsigned, %carry, %old, %m : index, i1, i8, i8, i1, i8, memref<1xi8>
}

// CHECK: -4
// CHECK-NEXT: 1
// CHECK-NEXT: 39
// CHECK-NEXT: 95
// CHECK-NEXT: 1
// CHECK-NEXT: 6
// CHECK-NEXT: [-100]
