// Running sums.
// RUN: hclopt %s -lower-vector-scan | FileCheck %s
// DEFINE: %{run} = --run --arg '[1, 2, 3]' --arg 0 | FileCheck %s --check-prefix=RESULT --match-full-lines
// RUN: hclopt %s %{run}
// RUN: hclopt %s -lower-vector-scan %{run}

func.func @main(%x: vector<3xi32>, %start: i32) -> vector<3xi32> {
  %initial = vector.broadcast %start : i32 to vector<i32>
  // CHECK-COUNT-2: arith.addi
  %sums, %total = vector.scan <add>, %x, %initial {inclusive = true, reduction_dim = 0} : vector<3xi32>, vector<i32>
  return %sums : vector<3xi32>
}

// RESULT: [1, 3, 6]
