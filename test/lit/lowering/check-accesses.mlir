// The program stops at the access, and the message has its line.
// RUN: not hclopt %s -check-accesses --run --arg '[5, 6]' --arg 2 2>&1 | FileCheck %s

func.func @main(%buffer: memref<2xi8>, %i: index) -> i8 {
  // CHECK: :[[#@LINE+1]]:8: error: {{.*}}out-of-bounds access
  %x = memref.load %buffer[%i] : memref<2xi8>
  return %x : i8
}
