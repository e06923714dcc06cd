// Where the machine has no OpenMP runtime, one thread runs every iteration.
// RUN: python -c "import hclopt, sys, hclopt.runtime.openmp as openmp; openmp.find_library = lambda _: None; \
// RUN:   print(hclopt.read(sys.argv[1]).compile(pipeline='convert-scf-to-openmp')().tolist())" %s | FileCheck %s

// CHECK: [1, 1, 1, 1, 1]
func.func private @omp_get_num_threads() -> i32

func.func @main() -> memref<5xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c5 = arith.constant 5 : index
  %teams = memref.alloc() : memref<5xi32>
  scf.parallel (%i) = (%c0) to (%c5) step (%c1) {
    %threads = func.call @omp_get_num_threads() : () -> i32
    memref.store %threads, %teams[%i] : memref<5xi32>
  }
  return %teams : memref<5xi32>
}
