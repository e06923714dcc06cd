// What fits stays.
// DEFINE: %{run} = --run
// RUN: hclopt %s %{run} | FileCheck %s --match-full-lines
// RUN: hclopt %s --pipeline=cleanup %{run} | FileCheck %s --match-full-lines
// RUN: hclopt %s --pipeline=optimize %{run} | FileCheck %s --match-full-lines
// RUN: not hclopt %s -expand-realloc 2>&1 | FileCheck %s --check-prefix=UPSTREAM

func.func @main() -> memref<3xi8> {
  %seven = arith.constant 7 : i8
  %long = memref.alloc() : memref<9xi8>
  linalg.fill ins(%seven : i8) outs(%long : memref<9xi8>)
  %short = memref.realloc %long : memref<9xi8> to memref<3xi8>
  return %short : memref<3xi8>
}

// CHECK: [7, 7, 7]
// UPSTREAM: error: {{.*}}out-of-bounds
