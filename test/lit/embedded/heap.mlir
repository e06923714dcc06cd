// A call from Python logs what it allocates, so that 100 calls which each leave 8 MB behind take no more than one.
// RUN: python -c "import hclopt, resource, sys; call = hclopt.read(sys.argv[1]).compile(opt_level=0); \
// RUN:   peak = lambda: resource.getrusage(resource.RUSAGE_SELF).ru_maxrss; call(1); before = peak(); \
// RUN:   print(sum(int(call(2)) for _ in range(100)), peak() < 1.5 * before)" %s | FileCheck %s

// CHECK: 200 True
func.func @main(%x: i64) -> i64 {
  %last = arith.constant 999999 : index
  %never_freed = memref.alloc() : memref<1000000xi64>
  linalg.fill ins(%x : i64) outs(%never_freed : memref<1000000xi64>)
  %y = memref.load %never_freed[%last] : memref<1000000xi64>
  return %y : i64
}
