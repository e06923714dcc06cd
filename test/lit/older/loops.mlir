// RUN: hclopt %s | FileCheck %s

// The reductions of an scf.parallel move into its terminator.
// CHECK-LABEL: @reductions
// CHECK:      %[[NEGATED:.*]] = arith.negf %arg1
// CHECK-NEXT: scf.reduce(%arg1, %[[NEGATED]] : f32, f32)
// CHECK:        arith.addf
// CHECK:      }, {
// CHECK:        arith.mulf
func.func @reductions(%n: index, %x: f32) {
  %0:2 = scf.parallel (%i) = (%n) to (%n) step (%n) init (%x, %x) -> (f32, f32) {
    scf.reduce(%x) : f32 {
    ^bb0(%a: f32, %b: f32):
      %sum = arith.addf %a, %b : f32
      scf.reduce.return %sum : f32
    }
    %y = arith.negf %x : f32
    scf.reduce(%y) : f32 {
    ^bb0(%a: f32, %b: f32):
      %product = arith.mulf %a, %b : f32
      scf.reduce.return %product : f32
    }
    scf.yield
  }
  return
}

// CHECK-LABEL: @generic_bounds
// CHECK-NEXT: affine.for %arg2 = 0 to %arg0 step 2 iter_args(%arg3 = %arg1) -> (f32)
func.func @generic_bounds(%n: index, %x: f32) {
  %0 = "affine.for"(%n, %x) ({
  ^bb0(%i: index, %y: f32):
    "affine.yield"(%y) : (f32) -> ()
  }) {step = 2 : i32, lower_bound = affine_map<() -> (0)>, upper_bound = affine_map<()[s] -> (s)>} : (index, f32) -> f32
  return
}

// CHECK-LABEL: @threads
// CHECK-NEXT: scf.forall (%arg1) in (%arg0)
func.func @threads(%n: index) {
  scf.foreach_thread (%i) in (%n) {
    scf.foreach_thread.perform_concurrently {}
  }
  return
}
