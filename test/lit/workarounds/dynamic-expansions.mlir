// The op says how its one dimension divides into two dynamic ones, also where the elements lie apart.
// DEFINE: %{run} = --run --arg '[1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13]' --arg 2 --arg 3
// RUN: hclopt %s %{run} | FileCheck %s --match-full-lines
// RUN: hclopt %s --pipeline=optimize %{run} | FileCheck %s --match-full-lines
// RUN: not hclopt %s -one-shot-bufferize=bufferize-function-boundaries -expand-strided-metadata 2>&1 \
// RUN:   | FileCheck %s --check-prefix=UPSTREAM

func.func @main(%x: tensor<?xi32>, %m: index, %n: index) -> (tensor<?x?xi32>, index, i32) {
  %c1 = arith.constant 1 : index
  %count = arith.muli %m, %n : index
  %odd = tensor.extract_slice %x[1] [%count] [2] : tensor<?xi32> to tensor<?xi32>
  %r = tensor.expand_shape %odd [[0, 1]] output_shape [%m, %n] : tensor<?xi32> into tensor<?x?xi32>
  %columns = tensor.dim %r, %c1 : tensor<?x?xi32>
  %middle = tensor.extract %r[%c1, %c1] : tensor<?x?xi32>
  return %r, %columns, %middle : tensor<?x?xi32>, index, i32
}

// CHECK{LITERAL}: [[2, 4, 6], [8, 10, 12]]
// CHECK-NEXT: 3
// CHECK-NEXT: 10
// UPSTREAM: {{.*}}crashed while running expand-strided-metadata{{.*}}
