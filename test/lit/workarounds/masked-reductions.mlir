// The lanes that are off do not count.
// DEFINE: %{run} = --run --arg '[Infinity, Infinity, 1]' --arg '[[-2, -3, 9]]' --arg 2
// RUN: hclopt %s %{run} | FileCheck %s --match-full-lines
// RUN: hclopt %s --pipeline=cleanup %{run} | FileCheck %s --match-full-lines
// RUN: hclopt %s --pipeline=optimize %{run} | FileCheck %s --match-full-lines
// RUN: hclopt %s -convert-vector-to-llvm %{run} | FileCheck %s --check-prefix=UPSTREAM --match-full-lines

func.func @main(%v: vector<3xf64>, %rows: vector<1x3xf64>, %n: index) -> (f64, vector<1xf64>) {
  %one = arith.constant 1 : index
  %mask = vector.create_mask %n : vector<3xi1>
  %least = vector.mask %mask { vector.reduction <minimumf>, %v : vector<3xf64> into f64 } : vector<3xi1> -> f64
  %masks = vector.create_mask %one, %n : vector<1x3xi1>
  %start = arith.constant dense<-8.0> : vector<1xf64>
  %greatest = vector.mask %masks {
    vector.multi_reduction <maximumf>, %rows, %start [1] : vector<1x3xf64> to vector<1xf64>
  } : vector<1x3xi1> -> vector<1xf64>
  return %least, %greatest : f64, vector<1xf64>
}

// CHECK: Infinity
// CHECK: [-2.0]
// UPSTREAM: 1.7976931348623157e+308
