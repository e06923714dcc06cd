// The terms of a sum of reals are computed in vectors, and then added up in their order.
// RUN: hclopt %s -optimize-loops='trees decisions="split_serial(i0, 4)"' --check-each -o /dev/null 2>&1 | FileCheck %s
// RUN: sed 's/divf %x, %root/divf %x, %%sum/' %s | not hclopt - -optimize-loops='decisions="split_serial(i0, 4)"' 2>&1 | FileCheck %s --check-prefix=ILLEGAL

// CHECK-LABEL: and written as
// CHECK: for i0p in 0 .. 8 step 4
// CHECK: scratch1[i0 - i0p] = divf
// CHECK: = addf(scalar{{[0-9]}}[], scratch1[i0 - i0p])
// CHECK: --check-each compared 1 function
// ILLEGAL: cannot apply {{.*}}: its iterations have nothing to do by themselves
func.func @main(%a: memref<11xf32>, %start: f32) -> f32 {
  %total = affine.for %i = 0 to 11 iter_args(%sum = %start) -> f32 {
    %x = affine.load %a[%i] : memref<11xf32>
    %root = math.sqrt %x : f32
    %term = arith.divf %x, %root : f32
    %next = arith.addf %sum, %term : f32
    affine.yield %next : f32
  }
  return %total : f32
}
