// The transposition of the weights is done now, and the bias and the activation join the product's kernel.
// RUN: hclopt %s --pipeline=optimize --target-cpu=haswell | FileCheck %s
// DEFINE: %{run} = --run --arg '[[1, 2], [3, -4]]' | FileCheck %s --check-prefix=RESULT --match-full-lines
// RUN: hclopt %s %{run}
// RUN: hclopt %s --pipeline=optimize --target-cpu=haswell %{run}

#all = affine_map<(i, j) -> (i, j)>
#row = affine_map<(i, j) -> (j)>
!t = tensor<2x2xf32>
// CHECK-LABEL: func.func @main
// CHECK: call @graph
// CHECK: func.func private @kernel
// CHECK: arith.mulf {{.*}} : vector<2xf32>
// CHECK: arith.maximumf {{.*}} : vector<2xf32>
// CHECK: func.func private @graph
// CHECK: memref.dealloc
func.func @main(%x: !t) -> !t {
  %zero = arith.constant 0.0 : f32
  %stored = arith.constant dense<[[1.0, 2.0], [-1.0, 0.5]]> : !t
  %bias = arith.constant dense<[10.0, -0.5]> : tensor<2xf32>
  %empty = tensor.empty() : !t
  %weights = linalg.transpose ins(%stored : !t) outs(%empty : !t) permutation = [1, 0]
  %zeros = linalg.fill ins(%zero : f32) outs(%empty : !t) -> !t
  %product = linalg.matmul ins(%x, %weights : !t, !t) outs(%zeros : !t) -> !t
  %layer = linalg.generic {indexing_maps = [#all, #row, #all], iterator_types = ["parallel", "parallel"]}
      ins(%product, %bias : !t, tensor<2xf32>) outs(%empty : !t) {
  ^bb0(%p: f32, %b: f32, %unused: f32):
    %sum = arith.addf %p, %b : f32
    %activated = arith.maximumf %sum, %zero : f32
    linalg.yield %activated : f32
  } -> !t
  %twice = linalg.matmul ins(%layer, %weights : !t, !t) outs(%zeros : !t) -> !t
  return %twice : !t
}

// RESULT{LITERAL}: [[15.0, -15.0], [5.0, -5.0]]
