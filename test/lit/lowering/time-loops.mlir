// The profile names the nest that takes the time, and what stands in the way of optimising it.
// RUN: hclopt %s -time-loops | FileCheck %s --check-prefix=IR
// RUN: hclopt %s --run --arg random --profile 2>&1 | FileCheck %s --check-prefix=PLAIN
// RUN: hclopt %s --pipeline=optimize,lower-llvm --run --arg random --profile 2>&1 | FileCheck %s
// RUN: hclopt %s --run --arg random --profile --diagnostics=json 2>&1 | FileCheck %s --check-prefix=JSON

func.func @main(%m: memref<1000x1000xf32>) -> f32 {
  %zero = arith.constant 0.0 : f32
  // IR: %[[OUTER:.*]] = call @hclopt_enter(%c2_i64)
  // IR-NEXT: affine.for
  // IR: call @hclopt_enter(%[[OUTER]])
  affine.for %i = 0 to 4 {
    affine.store %zero, %m[0, %i] : memref<1000x1000xf32>
  }
  // PLAIN: share
  // PLAIN-NEXT: {{(9[0-9]|100)\.[0-9]%}} {{.*}}time-loops.mlir:[[#@LINE+4]]:3 not optimised; add --pipeline=optimize
  // CHECK: share
  // CHECK-NEXT: time-loops.mlir:[[#@LINE+2]]:3 not optimised: {{.*}} 'math.sin' would be a call for each lane, which --fast-math avoids
  // JSON: {"profile": [{"file": "{{.*}}", "line": [[#@LINE+1]], "column": 3, "share":
  affine.for %i = 0 to 1000 {
    affine.for %j = 0 to 1000 {
      %x = affine.load %m[%i, %j] : memref<1000x1000xf32>
      %is_positive = arith.cmpf ogt, %x, %zero : f32
      scf.if %is_positive {
        %y = math.sin %x : f32
        affine.store %y, %m[%i, %j] : memref<1000x1000xf32>
      }
    }
  }
  %first = affine.load %m[0, 0] : memref<1000x1000xf32>
  return %first : f32
}
