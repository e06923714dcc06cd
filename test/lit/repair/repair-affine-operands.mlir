// RUN: hclopt %s --split-input-file -repair-affine-operands --run --arg '[5, 9, 8]' | FileCheck %s

// The index of an scf.for is not affine.
// CHECK: [9, 9, 8]
func.func @top(%m: memref<3xindex>) -> memref<3xindex> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.for %i = %c0 to %c1 step %c1 {
    %old = affine.load %m[%i + 1] : memref<3xindex>
    affine.for %j = 0 to %i {
    }
    affine.store %old, %m[%i] : memref<3xindex>
  }
  return %m : memref<3xindex>
}

// -----

// Nor is a bound that is loaded inside a loop. Once that loop is an scf.for, what uses its index must follow.
// CHECK: [5, 1, 8]
"func.func"() ({
^bb0(%m: memref<3xindex>):
  "affine.for"() ({
  ^bb0(%i: index):
    %n = "affine.load"(%m, %i) {map = affine_map<(i) -> (i)>} : (memref<3xindex>, index) -> index
    "affine.for"(%n) ({
    ^bb0(%j: index):
      "affine.if"(%j) ({
        "affine.store"(%j, %m, %j) {map = affine_map<(j) -> (j)>} : (index, memref<3xindex>, index) -> ()
        "affine.yield"() : () -> ()
      }, {}) {condition = affine_set<(j) : (j - 1 >= 0, 0 == 0)>} : (index) -> ()
      "affine.yield"() : () -> ()
    }) {lower_bound = affine_map<() -> (0)>, step = 1, upper_bound = affine_map<()[s] -> (s, 2)>} : (index) -> ()
    "affine.yield"() : () -> ()
  }) {lower_bound = affine_map<() -> (0)>, step = 1, upper_bound = affine_map<() -> (1)>} : () -> ()
  "func.return"(%m) : (memref<3xindex>) -> ()
}) {sym_name = "top", function_type = (memref<3xindex>) -> memref<3xindex>} : () -> ()
