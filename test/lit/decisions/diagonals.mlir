// Each element needs its left and its upper neighbour, so only a diagonal is free.
// RUN: hclopt %s -optimize-loops='trees decisions="diagonals(i0, 4)"' --check-each -o /dev/null 2>&1 | FileCheck %s
// RUN: not hclopt %s -optimize-loops='decisions="vectorize(i0, [4])"' 2>&1 | FileCheck %s --check-prefix=ILLEGAL

// CHECK-LABEL: and written as
// CHECK: step 4 lanes 4
// CHECK: shuffle(
// CHECK: --check-each compared 1 function
// ILLEGAL: cannot apply {{.*}}: an iteration depends on one shortly before it
func.func @main(%a: memref<10x20xi32>) {
  affine.for %i = 1 to 10 {
    affine.for %j = 1 to 20 {
      %l = affine.load %a[%i - 1, %j] : memref<10x20xi32>
      %r = affine.load %a[%i, %j - 1] : memref<10x20xi32>
      %new = arith.subi %l, %r : i32
      affine.store %new, %a[%i, %j] : memref<10x20xi32>
    }
  }
  return
}
