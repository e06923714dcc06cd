// Allo only declares gelu, layernorm and tril. The answers are numpy's.
// RUN: not hclopt %s --split-input-file --run --arg '[[1, 2], [-1, 4]]' 2> %t | FileCheck %s
// RUN: FileCheck %s --check-prefix=ERROR < %t

// CHECK: {{\[\[}}0.84119{{.*}}, 1.95459{{.*}}], [-0.15880{{.*}}, 3.99992{{.*}}]]
// CHECK-NEXT: {{\[\[}}1.0, 0.0], [-1.0, 4.0]]
func.func private @gelu_1(memref<2x2xf64>) -> memref<2x2xf64>
func.func private @tril_2(memref<2x2xf64>) -> memref<2x2xf64>
func.func @top(%x: memref<2x2xf64>) -> (memref<2x2xf64>, memref<2x2xf64>) attributes {itypes = "_"} {
  %0 = call @gelu_1(%x) : (memref<2x2xf64>) -> memref<2x2xf64>
  %1 = call @tril_2(%x) : (memref<2x2xf64>) -> memref<2x2xf64>
  return %0, %1 : memref<2x2xf64>, memref<2x2xf64>
}

// -----

// CHECK: {{\[\[}}8.00003{{.*}}, 22.99994{{.*}}], [8.00000{{.*}}, 22.99999{{.*}}]]
func.func private @layernorm_3(tensor<2x2xf64>, tensor<2xf64>, tensor<2xf64>) -> tensor<2x2xf64>
func.func @top(%x: tensor<2x2xf64>) -> tensor<2x2xf64> attributes {itypes = "_"} {
  %scale = arith.constant dense<[2.0, 3.0]> : tensor<2xf64>
  %bias = arith.constant dense<[10.0, 20.0]> : tensor<2xf64>
  %0 = call @layernorm_3(%x, %scale, %bias) : (tensor<2x2xf64>, tensor<2xf64>, tensor<2xf64>) -> tensor<2x2xf64>
  return %0 : tensor<2x2xf64>
}

// -----

// ERROR: :[[#@LINE+1]]:1: error: cannot define @gelu_1: Allo's gelu needs f32 or f64 elements
func.func private @gelu_1(memref<2x2xi32>) -> memref<2x2xi32>
func.func @top(%x: memref<2x2xi32>) -> memref<2x2xi32> attributes {itypes = "s"} {
  %0 = call @gelu_1(%x) : (memref<2x2xi32>) -> memref<2x2xi32>
  return %0 : memref<2x2xi32>
}
