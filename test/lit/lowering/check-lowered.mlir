// Upstream's conversion succeeds and leaves an op behind.
// RUN: not hclopt %s -convert-func-to-llvm -check-lowered 2>&1 | FileCheck %s

func.func @main(%x: i32) -> i32 {
  // CHECK: :[[#@LINE+1]]:8: error: cannot lower 'arith.addi'
  %y = arith.addi %x, %x : i32
  return %y : i32
}
