// 3 * 129 lies between the bf16 386 and 388. However small the addend, it decides between them, and 0 leaves the tie.
// DEFINE: %{run} = --run --arg '[129, 129, -129, 129, 1e38]' --arg '[-1e-30, 1e-30, 1e-30, 0, -Infinity]'
// RUN: hclopt %s %{run} | FileCheck %s --match-full-lines
// RUN: hclopt %s --pipeline=optimize %{run} | FileCheck %s --match-full-lines
// RUN: hclopt %s --pipeline=prepare-hls %{run} | FileCheck %s --match-full-lines
// RUN: hclopt %s -convert-math-to-llvm %{run} | FileCheck %s --check-prefix=UPSTREAM --match-full-lines

func.func @main(%x: vector<5xbf16>, %addend: vector<5xbf16>) -> vector<5xf32> {
  %three = arith.constant dense<3.0> : vector<5xbf16>
  %sum = math.fma %three, %x, %addend : vector<5xbf16>
  %wide = arith.extf %sum : vector<5xbf16> to vector<5xf32>
  return %wide : vector<5xf32>
}

// CHECK: [386.0, 388.0, -386.0, 388.0, -Infinity]
// UPSTREAM: [388.0, 388.0, -388.0, 388.0, -Infinity]
