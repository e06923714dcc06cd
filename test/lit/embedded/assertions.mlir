// A failed assertion reaches the caller's hook, and the program goes no further.
// RUN: not hclopt %s --run --arg 0 2>&1 | FileCheck %s
// RUN: hclopt %s --run --arg 4 | FileCheck %s --check-prefix=PASSES
// For a caller from Python, a division is checked too, and the process lives on.
// RUN: not python -c "import hclopt, sys; hclopt.read(sys.argv[1]).compile()(1)" %s 2>&1 | FileCheck %s --check-prefix=DIVIDES

// PASSES: {{^}}4
func.func @main(%x: i32) -> i32 {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %twelve = arith.constant 12 : i32
  %is_positive = arith.cmpi sgt, %x, %zero : i32
  // CHECK: assertions.mlir:[[@LINE+1]]:3: error: assertion failed: not positive
  cf.assert %is_positive, "not positive"
  %less = arith.subi %x, %one : i32
  // DIVIDES: assertions.mlir:[[@LINE+1]]:15: error: integer division by zero
  %quotient = arith.divsi %twelve, %less : i32
  return %quotient : i32
}
