// A value between the bounds stays as it is.
// DEFINE: %{run} = --run --arg '[-5, 0.5, 5]'
// RUN: hclopt %s %{run} | FileCheck %s --match-full-lines
// RUN: hclopt %s --pipeline=cleanup %{run} | FileCheck %s --match-full-lines
// RUN: hclopt %s --pipeline=optimize %{run} | FileCheck %s --match-full-lines
// RUN: hclopt %s -math-expand-ops=ops=clampf %{run} | FileCheck %s --check-prefix=UPSTREAM

func.func @main(%x: vector<3xf32>) -> vector<3xf32> {
  %low = arith.constant dense<-1.0> : vector<3xf32>
  %high = arith.constant dense<2.0> : vector<3xf32>
  %r = math.clampf %x to [%low, %high] : vector<3xf32>
  return %r : vector<3xf32>
}

// CHECK: [-1.0, 0.5, 2.0]
// UPSTREAM: [2.0, 2.0, 2.0]
