// Without --repair, one run explains every fault and says whether it can be mended.
// RUN: not hclopt %s --split-input-file 2>&1 | FileCheck %s

func.func @two_faults(%x: i32, %c: i1) -> i32 {
  // CHECK: :[[#@LINE+3]]:8: error: operand #0 does not dominate this use: %b is used before it is computed
  // CHECK: :[[#@LINE+3]]:8: note: %b is defined here
  // CHECK: --repair can mend this
  %a = arith.addi %b, %x : i32
  %b = arith.muli %x, %x : i32
  scf.if %c {
    %q = arith.divsi %a, %x : i32
  }
  // CHECK: :[[#@LINE+3]]:3: error: operand #0 does not dominate this use: %q is computed in another branch
  // CHECK: :[[#@LINE-3]]:10: note: this is what prevents a repair
  // CHECK: --repair cannot mend this: it needs a division
  return %q : i32
}

// -----

// CHECK: 2 definitions of that name and type fit
// CHECK-COUNT-2: it could be this one
func.func @reused_name(%x: i32, %c: i1) -> i32 {
  scf.if %c {
    %v = arith.addi %x, %x : i32
  }
  scf.if %c {
    %v = arith.muli %x, %x : i32
  }
  return %v : i32
}
