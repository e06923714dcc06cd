// RUN: hclopt %s --repair | tee %t | hclopt --run --arg -56 --arg 200 --arg 3 | FileCheck %s --match-full-lines
// RUN: FileCheck %s --check-prefix=IR < %t

func.func @top(%signed: i8, %unsigned: i8, %wide: i64) -> (index, index, index) attributes {itypes = "sus"} {
  // IR: arith.index_cast %arg0
  // CHECK: -56
  %0 = builtin.unrealized_conversion_cast %signed : i8 to index
  // IR: arith.index_castui %arg1
  // CHECK-NEXT: 200
  %1 = builtin.unrealized_conversion_cast %unsigned : i8 to index
  // Half-lowered IR is made of casts like this one, so it stays.
  // IR: builtin.unrealized_conversion_cast %arg2
  // CHECK-NEXT: 3
  %2 = builtin.unrealized_conversion_cast %wide : i64 to index
  return %0, %1, %2 : index, index, index
}
