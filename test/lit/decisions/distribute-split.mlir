// The variable of the inner loop is in both of its versions. A buffer for it, sized by one, would be too small.
// RUN: not hclopt %s -optimize-loops='decisions="split_edges(i1) distribute(i0)"' 2>&1 | FileCheck %s

// CHECK: cannot apply distribute(i0): a variable lives in parts of a loop that has been split
func.func @main(%a: memref<9x9xi32>, %b: memref<9x9xi32>) {
  affine.for %i = 0 to 9 {
    affine.for %j = 0 to 9 {
      %old = affine.load %a[%i, %j] : memref<9x9xi32>
      affine.if affine_set<(j) : (j - 1 >= 0)>(%j) {
        %left = affine.load %a[%i, %j - 1] : memref<9x9xi32>
        affine.store %left, %a[%i, %j] : memref<9x9xi32>
      }
      affine.store %old, %b[%i, %j] : memref<9x9xi32>
    }
  }
  return
}
