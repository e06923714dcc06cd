// A sum of negative zeros is a negative zero.
// DEFINE: %{run} = --run --arg '[-0.0, -0.0]' --arg '[[1, 2], [3, 4]]' --arg 1
// RUN: hclopt %s %{run} | FileCheck %s --match-full-lines
// RUN: hclopt %s --pipeline=optimize %{run} | FileCheck %s --match-full-lines
// RUN: hclopt %s -convert-vector-to-llvm %{run} | FileCheck %s --check-prefix=UPSTREAM --match-full-lines

#rows = {indexing_maps = [affine_map<(i, k) -> (i, k)>, affine_map<(i, k) -> (k)>, affine_map<(i, k) -> (i)>],
         iterator_types = ["parallel", "reduction"]}
func.func @main(%zeros: vector<2xf32>, %m: vector<2x2xf32>, %n: index) -> (f32, f32, vector<2xf32>) {
  %all = vector.reduction <add>, %zeros : vector<2xf32> into f32
  %mask = vector.create_mask %n : vector<2xi1>
  %some = vector.mask %mask { vector.reduction <add>, %zeros : vector<2xf32> into f32 } : vector<2xi1> -> f32
  %product = vector.contract #rows %m, %zeros, %zeros : vector<2x2xf32>, vector<2xf32> into vector<2xf32>
  return %all, %some, %product : f32, f32, vector<2xf32>
}

// CHECK: -0.0
// CHECK-NEXT: -0.0
// CHECK-NEXT: [-0.0, -0.0]
// UPSTREAM: 0.0
// UPSTREAM-NEXT: 0.0
// UPSTREAM-NEXT: [0.0, 0.0]
