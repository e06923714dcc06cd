// The lowest index has no negation, but it has a half.
// DEFINE: %{run} = --run --arg=-9223372036854775808 --arg 7 --arg=-7
// RUN: hclopt %s %{run} | FileCheck %s --match-full-lines
// RUN: hclopt %s --pipeline=optimize %{run} | FileCheck %s --match-full-lines
// RUN: hclopt %s -lower-affine %{run} | FileCheck %s --match-full-lines --check-prefix=UPSTREAM

#half = affine_map<(d0) -> (d0 ceildiv 2)>

func.func @main(%lowest: index, %seven: index, %minus_seven: index) -> (index, index, index, index) {
  %a = affine.apply #half(%lowest)
  %b = affine.apply #half(%seven)
  %c = affine.apply #half(%minus_seven)
  %d = affine.if affine_set<(d0) : (d0 ceildiv 3 >= 0)>(%lowest) -> index {
    affine.yield %seven : index
  } else {
    affine.yield %minus_seven : index
  }
  return %a, %b, %c, %d : index, index, index, index
}

// CHECK: -4611686018427387904
// CHECK-NEXT: 4
// CHECK-NEXT: -3
// CHECK-NEXT: -7
// UPSTREAM: 4611686018427387904
