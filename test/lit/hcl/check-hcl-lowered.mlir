// RUN: not hclopt %s --split-input-file -check-hcl-lowered 2>&1 | FileCheck %s

func.func @op(%x: i8) -> i8 {
  // CHECK: :[[#@LINE+1]]:8: error: cannot lower 'hcl.bit_reverse'
  %0 = hcl.bit_reverse(%x : i8)
  return %0 : i8
}

// -----

func.func @type() {
  // CHECK: :[[#@LINE+1]]:8: error: cannot lower the type memref<2x!hcl.Fixed<8, 4>> of this 'memref.alloc'
  %0 = memref.alloc() : memref<2x!hcl.Fixed<8, 4>>
  return
}
