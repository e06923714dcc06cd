// Each run sees the tensors of earlier runs through a view that cannot be written.
// RUN: hclopt %s -cut-long-blocks=length=1 | FileCheck %s
// DEFINE: %{run} = --run --arg '[1, 2]' --arg '[10, 20]' | FileCheck %s --check-prefix=RESULT --match-full-lines
// RUN: hclopt %s %{run}
// RUN: hclopt %s -cut-long-blocks=length=1 %{run}

!t = tensor<2xi32>
func.func @main(%a: !t, %b: !t) -> !t {
  // CHECK: bufferization.to_buffer %{{.*}} read_only
  // CHECK: bufferization.to_tensor %{{.*}} restrict
  %0 = linalg.add ins(%a, %b : !t, !t) outs(%a : !t) -> !t
  %1 = linalg.add ins(%0, %a : !t, !t) outs(%b : !t) -> !t
  %2 = linalg.add ins(%1, %b : !t, !t) outs(%0 : !t) -> !t
  %3 = linalg.add ins(%2, %0 : !t, !t) outs(%1 : !t) -> !t
  return %3 : !t
}

// RESULT: [33, 66]
