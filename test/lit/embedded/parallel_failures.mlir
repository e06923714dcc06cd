// An assertion that fails on another thread of an OpenMP loop becomes an exception in Python, and no abort.
// RUN: not python -c "import hclopt, sys; \
// RUN:   hclopt.read(sys.argv[1]).compile(pipeline='convert-scf-to-openmp')(63)" %s 2>&1 | FileCheck %s

func.func private @check(%i: index, %bad: index) {
  %is_good = arith.cmpi ne, %i, %bad : index
  // CHECK: HcloptError: {{.*}}parallel_failures.mlir:[[@LINE+1]]:3: error: assertion failed: the bad iteration
  cf.assert %is_good, "the bad iteration"
  return
}

func.func @main(%bad: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c64 = arith.constant 64 : index
  scf.parallel (%i) = (%c0) to (%c64) step (%c1) {
    func.call @check(%i, %bad) : (index, index) -> ()
  }
  return
}
