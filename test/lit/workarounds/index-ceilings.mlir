// The lowest index has no negation, but it has a half.
// DEFINE: %{run} = --run --arg=-9223372036854775808 --arg 2
// RUN: hclopt %s %{run} | FileCheck %s --match-full-lines
// RUN: hclopt %s --pipeline=cleanup %{run} | FileCheck %s --match-full-lines
// RUN: hclopt %s --pipeline=optimize %{run} | FileCheck %s --match-full-lines
// RUN: hclopt %s -convert-index-to-llvm %{run} | FileCheck %s --match-full-lines --check-prefix=UPSTREAM

func.func @main(%lowest: index, %two: index) -> (index, index, index, index, index, index) {
  %constant = index.constant -9223372036854775808
  %2 = index.constant 2
  %7 = index.constant 7
  %minus2 = index.constant -2
  %minus7 = index.constant -7
  %a = index.ceildivs %lowest, %two
  %b = index.ceildivs %constant, %2
  %c = index.ceildivs %7, %two
  %d = index.ceildivs %minus7, %two
  %e = index.ceildivs %7, %minus2
  %f = index.ceildivs %minus7, %minus2
  return %a, %b, %c, %d, %e, %f : index, index, index, index, index, index
}

// CHECK-COUNT-2: -4611686018427387904
// CHECK-NEXT: 4
// CHECK-NEXT: -3
// CHECK-NEXT: -3
// CHECK-NEXT: 4
// UPSTREAM: 4611686018427387904
