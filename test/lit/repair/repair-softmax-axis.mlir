// Allo prints dimension 0 for every softmax, and its back ends use the last.
// RUN: hclopt %s --run --arg '[[0, 0], [100, 100]]' 2>&1 | FileCheck %s --check-prefix=PLAIN
// RUN: hclopt %s --repair --run --arg '[[0, 0], [100, 100]]' | FileCheck %s

func.func @top(%x: memref<2x2xf64>) -> memref<2x2xf64> {
  %y = memref.alloc() : memref<2x2xf64>
  // PLAIN: :[[#@LINE+1]]:3: warning: this softmax is along dimension 0
  linalg.softmax {op_name = "softmax_0"} dimension(0) ins(%x : memref<2x2xf64>) outs(%y : memref<2x2xf64>)
  // PLAIN: [1.0, 1.0]]
  // CHECK{LITERAL}: [[0.5, 0.5], [0.5, 0.5]]
  return %y : memref<2x2xf64>
}
