// Branches that carry tensors become an scf.if, which bufferization understands.
// RUN: hclopt %s -lift-tensor-branches | FileCheck %s
// DEFINE: %{run} = --run --arg 1 --arg '[1, 2]' | FileCheck %s --check-prefix=RESULT --match-full-lines
// RUN: hclopt %s %{run}
// RUN: hclopt %s -lift-tensor-branches %{run}

!t = tensor<2xi32>
func.func @main(%twice: i1, %x: !t) -> !t {
  // CHECK: scf.if
  cf.cond_br %twice, ^double, ^done(%x : !t)
^double:
  %sum = arith.addi %x, %x : !t
  cf.br ^done(%sum : !t)
^done(%result: !t):
  return %result : !t
}

// RESULT: [2, 4]
