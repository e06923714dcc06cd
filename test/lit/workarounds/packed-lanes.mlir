// Each lane is one element of the buffer, whatever its width.
// DEFINE: %{run} = --run --arg '[1, -2, 3, -4]' --arg '[1, 0, 1, 1]'
// RUN: hclopt %s %{run} | FileCheck %s --match-full-lines
// RUN: hclopt %s --pipeline=cleanup %{run} | FileCheck %s --match-full-lines
// RUN: hclopt %s --pipeline=optimize %{run} | FileCheck %s --match-full-lines
// RUN: hclopt %s -convert-vector-to-llvm %{run} | FileCheck %s --check-prefix=UPSTREAM

func.func @main(%m: memref<4xi13>, %flags: memref<4xi1>) -> (vector<3xi13>, vector<4xi1>, memref<4xi13>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %seven = arith.constant 7 : i13
  %v = vector.load %m[%c1] : memref<4xi13>, vector<3xi13>
  %mask = vector.load %flags[%c0] : memref<4xi1>, vector<4xi1>
  %shifted = vector.transfer_read %m[%c1], %seven : memref<4xi13>, vector<4xi13>
  vector.maskedstore %m[%c0], %mask, %shifted : memref<4xi13>, vector<4xi1>, vector<4xi13>
  return %v, %mask, %m : vector<3xi13>, vector<4xi1>, memref<4xi13>
}

// CHECK: [-2, 3, -4]
// CHECK: [1, 0, 1, 1]
// CHECK: [-2, -2, -4, 7]
// UPSTREAM: [1, 0, 0, 0]
