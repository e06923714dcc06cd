// Weights that the printer left out are named before any pass trips over them.
// RUN: not hclopt %s -check-lowerable 2>&1 | FileCheck %s

func.func @main() -> tensor<2xf32> {
  // CHECK: :[[#@LINE+1]]:8: error: {{.*}}elided
  %w = arith.constant dense_resource<__elided__> : tensor<2xf32>
  return %w : tensor<2xf32>
}
