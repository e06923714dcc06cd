// The even and the odd lanes of a vector of index.
// DEFINE: %{run} = --run --arg '[1, 2, 3, 4]'
// RUN: hclopt %s %{run} | FileCheck %s --match-full-lines
// RUN: hclopt %s --pipeline=cleanup %{run} | FileCheck %s --match-full-lines
// RUN: hclopt %s --pipeline=optimize %{run} | FileCheck %s --match-full-lines
// RUN: not hclopt %s -convert-vector-to-llvm 2>&1 | FileCheck %s --check-prefix=UPSTREAM

func.func @main(%v: vector<4xindex>) -> (vector<2xindex>, vector<2xindex>) {
  %even, %odd = vector.deinterleave %v : vector<4xindex> -> vector<2xindex>
  return %even, %odd : vector<2xindex>, vector<2xindex>
}

// CHECK: [1, 3]
// CHECK: [2, 4]
// UPSTREAM: error: 'llvm.shufflevector'
