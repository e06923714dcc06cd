// MLIR's meaning stands, with a warning, until --repair gives the ops the meaning of the marks.
// RUN: hclopt %s --run --arg 200 --arg 100 --arg -4 2>&1 | FileCheck %s --check-prefix=PLAIN --implicit-check-not=warning:
// RUN: hclopt %s --repair --run --arg 200 --arg 100 --arg -4 | FileCheck %s --match-full-lines

func.func @top(%a: i8, %b: i8, %signed: i8) -> (i1, i32, i8, i8) attributes {itypes = "uus", otypes = "usus"} {
  // PLAIN: :[[#@LINE+1]]:11: warning: 'arith.cmpi slt' is signed, but its input is unsigned
  %less = arith.cmpi slt, %a, %b : i8
  // PLAIN: :[[#@LINE+1]]:11: warning: 'arith.extsi' is signed
  %wide = arith.extsi %a : i8 to i32
  // PLAIN: :[[#@LINE+1]]:15: warning: 'arith.divsi' is signed
  %quotient = arith.divsi %a, %b : i8
  // With one signed operand, the op may well be meant.
  %mixed = arith.minsi %b, %signed : i8
  return %less, %wide, %quotient, %mixed : i1, i32, i8, i8
}

// PLAIN: {{^1$}}
// PLAIN-NEXT: -56
// PLAIN-NEXT: 0
// PLAIN-NEXT: -4

// CHECK: 0
// CHECK-NEXT: 200
// CHECK-NEXT: 2
// CHECK-NEXT: -4
