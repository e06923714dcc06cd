// Fixed point and structs in calls, globals, views, tensors and loop-carried values, with passes before lowering.
// DEFINE: %{run} = --run --arg '[[0.5, -1.25], [2, 3.75]]' --arg 1 | FileCheck %s --match-full-lines
// RUN: hclopt %s %{run}
// RUN: hclopt %s -inline -affine-scalrep --pipeline=cleanup %{run}
// RUN: hclopt %s -lower-structs -lower-logic | hclopt -lower-fixed-point %{run}

!q = !hcl.Fixed<10, 2>
!s = !hcl.struct<!q, f32, index, memref<2x!q>, complex<f32>>
!m = memref<2x2x!q, affine_map<(i, j) -> (i mod 2, 0, i floordiv 2, j)>>

memref.global "private" constant @raw : memref<2xi64> = dense<[-6, 1030]>
memref.global "private" @last : memref<!q> = uninitialized

func.func private @add(%a: !q, %b: !q) -> !q {
  %sum = "hcl.add_fixed"(%a, %b) : (!q, !q) -> !q
  return %sum : !q
}

// CHECK: 3.5
// CHECK-NEXT: 1.5
// CHECK-NEXT: 1.5
// CHECK-NEXT: 1
// CHECK-NEXT: [0.0, 1.0]
// CHECK-NEXT: [3.5, 3.5]
func.func @top(%a: !m, %i: index) -> (!q, !q, f32, index, complex<f32>, tensor<2x!q>) {
  %table = hcl.get_global_fixed @raw : memref<2x!q>
  %first = affine.load %table[0] : memref<2x!q>
  %total = affine.for %k = 0 to 4 iter_args(%so_far = %first) -> !q {
    %x = affine.load %a[%k floordiv 2, %k mod 2] : !m
    %next = func.call @add(%so_far, %x) : (!q, !q) -> !q
    affine.yield %next : !q
  }
  %cell = memref.get_global @last : memref<!q>
  memref.store %total, %cell[] : memref<!q>
  %real = arith.constant 1.5 : f32
  %z = complex.constant [0.0 : f32, 1.0 : f32] : complex<f32>
  %s = hcl.struct_construct(%total, %real, %i, %table, %z) : !q, f32, index, memref<2x!q>, complex<f32> -> !s
  %c0 = arith.constant 0 : index
  %kept = scf.for %k = %c0 to %i step %i iter_args(%carried = %s) -> !s { scf.yield %carried : !s }
  %0 = hcl.struct_get %kept[0] : !s -> !q
  %1 = hcl.struct_get %kept[1] : !s -> f32
  %2 = hcl.struct_get %kept[2] : !s -> index
  %3 = hcl.struct_get %kept[3] : !s -> memref<2x!q>
  %4 = hcl.struct_get %kept[4] : !s -> complex<f32>
  %view = memref.subview %3[1] [1] [1] : memref<2x!q> to memref<!q, strided<[], offset: 1>>
  %wrapped = memref.load %view[] : memref<!q, strided<[], offset: 1>>
  %again = memref.load %cell[] : memref<!q>
  %pair = tensor.from_elements %again, %0 : tensor<2x!q>
  return %0, %wrapped, %1, %2, %4, %pair : !q, !q, f32, index, complex<f32>, tensor<2x!q>
}
