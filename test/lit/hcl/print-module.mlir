// hcl-opt's --jit prints the lowered module, and then runs @top.
// RUN: hclopt %s --jit --lower-bitops --lower-print-ops | FileCheck %s

// CHECK: llvm.func @top()
// CHECK: got 208
func.func @main() {
  return
}
func.func @top() {
  %x = arith.constant 11 : i8
  %y = hcl.bit_reverse(%x : i8)
  hcl.print(%y) {format = "got %d\0A", signedness = "u"} : i8
  return
}
