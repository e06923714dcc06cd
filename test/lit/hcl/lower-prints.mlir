// RUN: hclopt %s --run --arg -1 --arg 1.5 --arg '[[1, -2], [3, 4]]' 2> %t | FileCheck %s
// RUN: FileCheck %s --check-prefix=WARNING < %t

func.func @top(%x: i72, %q: !hcl.Fixed<8, 4>, %m: memref<2x2xi4>) {
  // CHECK: -1 4722366482869645213695 1.50
  hcl.print(%x, %x, %q) {format = "%d %d %.2f\0A", signedness = "su_"} : i72, i72, !hcl.Fixed<8, 4>
  // CHECK-NEXT: 1.5000
  // WARNING: :[[#@LINE+1]]:3: warning: the format prints 1 of the 2 operands
  hcl.print(%q, %q) : !hcl.Fixed<8, 4>, !hcl.Fixed<8, 4>
  // CHECK-SAME: sizes = [2, 2]
  // CHECK-NEXT: {{\[\[}}1, 14],
  // CHECK-NEXT: [3, 4]]
  hcl.print_memref(%m) {unsigned} : memref<2x2xi4>
  return
}
