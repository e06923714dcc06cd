// Valid text is read as MLIR reads it, whatever its comments, strings and names look like.
// RUN: hclopt %s 2>&1 | FileCheck %s --implicit-check-not=upgraded

// hcl.print, std.addi
// CHECK: attributes {note = "hcl.get_bit(", stage_name = "kept"}
func.func private @f() attributes {note = "hcl.get_bit(", stage_name = "kept"}

// Divides by the std.
emitc.func @spread() -> i32 {
  %cell = "emitc.variable"() <{value = 1 : i32}> : () -> !emitc.lvalue<i32>
  // CHECK: = load %0 : <i32>
  %x = load %cell : <i32>
  return %x : i32
}

// CHECK: tosa.maximum %arg0, %arg0 {nan_mode = IGNORE}
func.func @g(%a: tensor<2xf32>) {
  %0 = tosa.maximum %a, %a {nan_mode = IGNORE} : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
  return
}
