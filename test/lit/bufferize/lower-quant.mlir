// Quantising to steps of a half and back is arithmetic on an i8.
// RUN: hclopt %s -lower-quant | FileCheck %s
// DEFINE: %{run} = --run --arg 3 | FileCheck %s --check-prefix=RESULT --match-full-lines
// RUN: hclopt %s %{run}
// RUN: hclopt %s -lower-quant %{run}

!q = !quant.uniform<i8:f32, 0.5:1>
func.func @main(%x: f32) -> (i8, f32) {
  // CHECK-NOT: quant.
  // CHECK: arith.fptosi
  %q = quant.qcast %x : f32 to !q
  %stored = quant.scast %q : !q to i8
  %back = quant.dcast %q : !q to f32
  return %stored, %back : i8, f32
}

// RESULT: 7
// RESULT-NEXT: 3.0
