// RUN: hclopt %s | FileCheck %s

// CHECK: <{ map = (d0, d1) -> (d1 : compressed(nonunique), d0 : singleton), posWidth = 32 }>
#coordinates = #sparse_tensor.encoding<{
  dimLevelType = ["compressed-nu", "singleton"], dimOrdering = affine_map<(i, j) -> (j, i)>, pointerBitWidth = 32
}>

// CHECK: #dlti.dl_spec<i32 = dense<32> : vector<2xi64>>
module attributes {dlti.dl_spec = #dlti.dl_spec<#dlti.dl_entry<i32, dense<32> : vector<2xi32>>>} {
  func.func private @sparse(tensor<2x2xf32, #coordinates>)
}
