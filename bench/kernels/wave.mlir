// A wave over time, in two arrays that take turns.
func.func @wave(%old: memref<1800x1800xf32>, %now: memref<1800x1800xf32>, %speed: memref<1800x1800xf32>) {
  %c0_5 = arith.constant 0.5 : f32
  %c0_05 = arith.constant 0.05 : f32
  affine.for %t = 0 to 12 {
    affine.for %y = 1 to 1799 {
      affine.for %x = 1 to 1799 {
        %1 = affine.load %now[%y, %x] : memref<1800x1800xf32>
        %2 = affine.load %old[%y, %x] : memref<1800x1800xf32>
        %3 = arith.mulf %2, %c0_5 : f32
        %4 = arith.subf %1, %3 : f32
        %5 = affine.load %speed[%y, %x] : memref<1800x1800xf32>
        %6 = arith.mulf %5, %c0_05 : f32
        %7 = affine.load %now[%y - 1, %x] : memref<1800x1800xf32>
        %8 = affine.load %now[%y + 1, %x] : memref<1800x1800xf32>
        %9 = arith.addf %7, %8 : f32
        %10 = affine.load %now[%y, %x - 1] : memref<1800x1800xf32>
        %11 = arith.addf %9, %10 : f32
        %12 = affine.load %now[%y, %x + 1] : memref<1800x1800xf32>
        %13 = arith.addf %11, %12 : f32
        %14 = arith.mulf %6, %13 : f32
        %15 = arith.addf %4, %14 : f32
        affine.store %15, %old[%y, %x] : memref<1800x1800xf32>
      }
    }
    affine.for %y = 1 to 1799 {
      affine.for %x = 1 to 1799 {
        %16 = affine.load %old[%y, %x] : memref<1800x1800xf32>
        %17 = affine.load %now[%y, %x] : memref<1800x1800xf32>
        %18 = arith.mulf %17, %c0_5 : f32
        %19 = arith.subf %16, %18 : f32
        %20 = affine.load %speed[%y, %x] : memref<1800x1800xf32>
        %21 = arith.mulf %20, %c0_05 : f32
        %22 = affine.load %old[%y - 1, %x] : memref<1800x1800xf32>
        %23 = affine.load %old[%y + 1, %x] : memref<1800x1800xf32>
        %24 = arith.addf %22, %23 : f32
        %25 = affine.load %old[%y, %x - 1] : memref<1800x1800xf32>
        %26 = arith.addf %24, %25 : f32
        %27 = affine.load %old[%y, %x + 1] : memref<1800x1800xf32>
        %28 = arith.addf %26, %27 : f32
        %29 = arith.mulf %21, %28 : f32
        %30 = arith.addf %19, %29 : f32
        affine.store %30, %now[%y, %x] : memref<1800x1800xf32>
      }
    }
  }
  return
}
