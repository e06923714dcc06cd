// A view whose step is known only at run time may go backwards.
// DEFINE: %{run} = --run -O3 --arg '[1, 2, 3, 4, 5, 6]' --arg -1 --arg 2
// RUN: hclopt %s %{run} | FileCheck %s --match-full-lines
// RUN: hclopt %s --pipeline=cleanup %{run} | FileCheck %s --match-full-lines
// RUN: hclopt %s --pipeline=optimize %{run} | FileCheck %s --match-full-lines
// RUN: hclopt %s -expand-strided-metadata -lower-affine -convert-scf-to-cf -convert-to-llvm | FileCheck %s --check-prefix=UPSTREAM

!view = memref<6xi32, strided<[?], offset: 5>>
func.func @main(%m: memref<6xi32>, %step: index, %start: index) -> memref<6xi32> {
  %view = memref.subview %m[5] [6] [%step] : memref<6xi32> to !view
  affine.for %i = max affine_map<()[s] -> (s, 0)>()[%start] to 5 {
    %x = affine.load %view[%i + 1] : !view
    affine.store %x, %view[%i] : !view
  }
  return %m : memref<6xi32>
}

// CHECK: [1, 1, 2, 3, 5, 6]
// UPSTREAM: llvm.getelementptr inbounds|nuw
