// RUN: not hclopt %s --split-input-file -repair-order --run --arg 7 2> %t | FileCheck %s
// RUN: FileCheck %s --check-prefix=REFUSED < %t

// CHECK: 56
func.func @late(%x: i32) -> i32 {
  %a = arith.addi %b, %x : i32
  %b = arith.muli %x, %x : i32
  return %a : i32
}

// -----

// CHECK: 49
func.func @sunk(%x: i32) -> i32 {
  affine.for %i = 0 to 2 {
    %v = arith.muli %x, %x : i32
  }
  return %v : i32
}

// -----

// REFUSED: cannot mend this: {{.*}} is a loop's own variable
func.func @index(%x: i32) -> i32 {
  affine.for %i = 0 to 2 {
    %v = arith.index_cast %i : index to i32
  }
  return %v : i32
}

// -----

// REFUSED: cannot mend this: it depends on the op that uses it
func.func @cycle(%x: i32) -> i32 {
  %v = arith.addi %w, %x : i32
  %w = arith.addi %v, %x : i32
  return %v : i32
}

// -----

// A pass that is named mends only its own kind.
// REFUSED: error: {{.*}} is computed in another branch
// REFUSED: --repair can mend this
func.func @other_kind(%x: i32) -> i32 {
  %true = arith.constant true
  scf.if %true {
    %v = arith.addi %x, %x : i32
  }
  return %v : i32
}
