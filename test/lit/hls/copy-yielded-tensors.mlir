// The minimum is computed in the place of the branch's result, which must then not be %x.
// RUN: hclopt %s -copy-yielded-tensors | FileCheck %s
// RUN: hclopt %s --emit=hls | FileCheck %s --check-prefix=CPP
// DEFINE: %{run} = --run --arg '[2,-3]' --arg 0 | FileCheck %s --check-prefix=RESULT --match-full-lines
// RUN: hclopt %s %{run}
// RUN: hclopt %s -copy-yielded-tensors %{run}

// CPP: void top(
func.func @top(%a: tensor<2xi32>, %squares: i1) -> tensor<2xi32> {
  %x = arith.addi %a, %a : tensor<2xi32>
  %y = scf.if %squares -> tensor<2xi32> {
    %square = arith.muli %x, %x : tensor<2xi32>
    scf.yield %square : tensor<2xi32>
  } else {
    // CHECK: else
    // CHECK-NEXT: bufferization.alloc_tensor() copy
    scf.yield %x : tensor<2xi32>
  }
  %z = arith.minsi %y, %x : tensor<2xi32>
  return %z : tensor<2xi32>
}

// RESULT: [4, -6]
