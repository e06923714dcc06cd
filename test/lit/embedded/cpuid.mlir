// A library tells which extensions this CPU lacks. Every x86-64 CPU that runs the wheels has SSE3.
// REQUIRES: x86_64
// RUN: hclopt %s --emit=shared -o %t.so
// RUN: python -c "import ctypes, sys; from hclopt.runtime.cpu_features import missing; \
// RUN:   print(missing(ctypes.CDLL(sys.argv[1]), ['sse3', 'xop', 'avx512f']))" %t.so | FileCheck %s

// No CPU has both of the other two.
// CHECK: {{^}}['{{xop|avx512f}}'
func.func @main() {
  return
}
