// Rounding from f64 goes through the library functions. Rounded twice to the nearest, the second would give 1.0.
// RUN: hclopt %s --run -O0 --arg 1.00390625 | FileCheck %s --check-prefix=TIE
// RUN: hclopt %s --run -O0 --arg 1.00390625000001 | FileCheck %s --check-prefix=ABOVE
// RUN: hclopt %s --emit=obj -o %t && grep -c __truncdfbf2 %t

// TIE: {{^}}1.0{{$}}
// ABOVE: {{^}}1.0078125{{$}}
func.func @main(%x: f64) -> f64 {
  %rounded = arith.truncf %x : f64 to bf16
  %wide = arith.extf %rounded : bf16 to f64
  return %wide : f64
}
