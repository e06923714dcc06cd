// A partition and an ordinary tiled layout have the same form. Only a front end's program has partitions.
// RUN: hclopt %s --split-input-file --pipeline=lower-hcl | FileCheck %s
// RUN: hclopt %s --split-input-file --run --arg '[10, 11, 12, 13]' | FileCheck %s --check-prefix=VALUE

// CHECK: @banked(%arg0: memref<4xi32>)
// VALUE: 11
!banks = memref<4xi32, affine_map<(i) -> (i mod 2, i floordiv 2)>>
func.func @banked(%m: !banks) -> i32 attributes {itypes = "s", otypes = "s"} {
  %0 = affine.load %m[1] : !banks
  return %0 : i32
}

// -----

// CHECK: @tiled(%arg0: memref<4xi32, #map>)
// VALUE: 11
!tiles = memref<4xi32, affine_map<(i) -> (i mod 2, i floordiv 2)>>
func.func @tiled(%m: !tiles) -> i32 {
  %0 = affine.load %m[1] : !tiles
  return %0 : i32
}
