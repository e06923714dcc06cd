// RUN: not hclopt %s --split-input-file -results-to-arguments 2> %t | FileCheck %s
// RUN: FileCheck %s --check-prefix=ERROR < %t

// CHECK: @top(%arg0: memref<2xi8>, %arg1: memref<2xi8>) attributes {itypes = "su", otypes = "", top}
// CHECK-NEXT: memref.copy %arg0, %arg1
// CHECK-NEXT: return
func.func @top(%m: memref<2xi8>) -> memref<2xi8> attributes {top, itypes = "s", otypes = "u"} {
  return %m : memref<2xi8>
}

// -----

// ERROR: :[[#@LINE+1]]:1: error: a result of type i8 cannot become an argument
func.func @top(%x: i8) -> i8 attributes {top} {
  return %x : i8
}
