// RUN: hclopt %s -allow-fast-math | FileCheck %s

// CHECK: arith.mulf {{.*}} fastmath<reassoc,contract>
// CHECK: arith.addf {{.*}} fastmath<reassoc,nnan,contract>
// CHECK: arith.divf %{{[a-z0-9]+}}, %{{[a-z0-9]+}} : f32
func.func @main(%x: f32) -> f32 {
  %a = arith.mulf %x, %x : f32
  %b = arith.addf %a, %x fastmath<nnan> : f32
  %c = arith.divf %b, %x : f32
  return %c : f32
}
