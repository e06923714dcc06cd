// Each lane keeps its best value and when it met it. Of equal ones, the earliest wins.
// RUN: hclopt %s -optimize-loops='trees decisions="search(i0, 4, true)"' --check-each -o /dev/null 2>&1 | FileCheck %s
// RUN: not hclopt %s -optimize-loops='decisions="reduce(i0, 4)"' 2>&1 | FileCheck %s --check-prefix=ILLEGAL

// CHECK-LABEL: and written as
// CHECK: for i0v in 0 .. 2
// CHECK: fold scalar{{.*}} = minsi
// CHECK: --check-each compared 1 function
// ILLEGAL: cannot apply {{.*}}: each iteration needs the result
func.func @main(%a: memref<11xf32>, %least: f32) -> (f32, index) {
  %none = arith.constant -1 : index
  %winner:2 = affine.for %i = 0 to 11 iter_args(%best = %least, %place = %none) -> (f32, index) {
    %x = affine.load %a[%i] : memref<11xf32>
    %is_better = arith.cmpf ogt, %x, %best : f32
    %next_best = arith.select %is_better, %x, %best : f32
    %next_place = arith.select %is_better, %i, %place : index
    affine.yield %next_best, %next_place : f32, index
  }
  return %winner#0, %winner#1 : f32, index
}
