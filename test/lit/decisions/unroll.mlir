// Once the fields of a record stand side by side, they are loaded as one vector.
// RUN: hclopt %s -optimize-loops='trees decisions="unroll(i1) vectorize(i0, [4])"' --check-each -o %t 2>&1 | FileCheck %s
// RUN: FileCheck %s --check-prefix=RECORDS < %t
// RUN: not hclopt %s -optimize-loops='decisions="unroll(i0)"' 2>&1 | FileCheck %s --check-prefix=ILLEGAL

// CHECK-LABEL: and written as
// CHECK: m1[2, i0] = m0[i0, 2]
// CHECK: --check-each compared 1 function
// RECORDS: vector.load {{.*}} vector<12xi16>
// ILLEGAL: cannot apply {{.*}}: it is no innermost loop
func.func @main(%pixels: memref<9x3xi16>, %planes: memref<3x9xi16>) {
  affine.for %i = 0 to 9 {
    affine.for %colour = 0 to 3 {
      %x = affine.load %pixels[%i, %colour] : memref<9x3xi16>
      affine.store %x, %planes[%colour, %i] : memref<3x9xi16>
    }
  }
  return
}
