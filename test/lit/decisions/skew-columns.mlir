// A front that walks down columns prefetches by the index of the loop around it, which therefore has to stay there.
// RUN: hclopt %s -optimize-loops='trees decisions="skew(i0, 2, [1])"' --check-each -o /dev/null 2>&1 | FileCheck %s
// RUN: not hclopt %s -optimize-loops='decisions="skew(i0, 2, [1]) interchange(i1f, [i0, i1f])"' 2>&1 | FileCheck %s --check-prefix=ILLEGAL

// CHECK: for i1f in
// CHECK-NEXT: for i0 in {{.*}} prefetch m0[{{.*}}i1f
// CHECK: --check-each compared 1 function
// ILLEGAL: cannot apply interchange{{.*}}: it or a loop in it has been cut already
func.func @main(%a: memref<12x72xi32>) {
  affine.for %j = 1 to 7 {
    affine.for %i = 1 to 12 {
      %above = affine.load %a[%i - 1, %j] : memref<12x72xi32>
      %left = affine.load %a[%i, %j - 1] : memref<12x72xi32>
      %new = arith.subi %above, %left : i32
      affine.store %new, %a[%i, %j] : memref<12x72xi32>
    }
  }
  return
}
