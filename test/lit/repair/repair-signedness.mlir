// RUN: not hclopt %s --split-input-file -repair-signedness --run --arg 200 2> %t | FileCheck %s
// RUN: FileCheck %s --check-prefix=REFUSED < %t

// CHECK: 200
"func.func"() ({
^bb0(%x: ui8):
  %0 = "arith.extui"(%x) : (ui8) -> i32
  "func.return"(%0) : (i32) -> ()
}) {sym_name = "top", function_type = (ui8) -> i32} : () -> ()

// -----

// REFUSED: cannot mend this: the op takes its operand as signed, but it is ui8
"func.func"() ({
^bb0(%x: ui8):
  %0 = "arith.extsi"(%x) : (ui8) -> i32
  "func.return"(%0) : (i32) -> ()
}) {sym_name = "top", function_type = (ui8) -> i32} : () -> ()
