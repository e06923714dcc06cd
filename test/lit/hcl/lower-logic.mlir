// RUN: hclopt %s --run --arg 1 --arg 0 | FileCheck %s --match-full-lines

// CHECK: and:2 or:2
// CHECK-NEXT: 0
// CHECK-NEXT: 1
// CHECK-NEXT: 0
// CHECK-NEXT: 1
func.func @top(%yes: i1, %no: i1) -> (i1, i1, i1, i1) {
  %0 = hcl.and { hcl.yield %yes : i1 }, { hcl.print() {format = "and:2 "} hcl.yield %no : i1 },
    { hcl.print() {format = "and:3 "} hcl.yield %yes : i1 } : i1
  %1 = hcl.or { hcl.yield %no : i1 }, { hcl.print() {format = "or:2\0A"} hcl.yield %yes : i1 },
    { hcl.print() {format = "or:3\0A"} hcl.yield %no : i1 } : i1
  %2 = hcl.logical_and %yes, %yes, %no : i1, i1, i1 -> i1
  %3 = hcl.logical_or %no, %yes : i1, i1 -> i1
  return %0, %1, %2, %3 : i1, i1, i1, i1
}
