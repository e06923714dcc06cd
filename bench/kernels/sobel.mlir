// Edges of a grey image, with a border of zeros.
func.func @sobel(%image: memref<1500x2000xi8>, %edges: memref<1500x2000xi8>) {
  %c0 = arith.constant 0 : i32
  %c1499 = arith.constant 1499 : i32
  %c1999 = arith.constant 1999 : i32
  %c2 = arith.constant 2 : i32
  %c255 = arith.constant 255 : i32
  affine.for %y = 0 to 1500 {
    affine.for %x = 0 to 2000 {
      %1 = arith.index_cast %y : index to i32
      %2 = arith.cmpi sgt, %1, %c0 : i32
      %3 = arith.index_cast %y : index to i32
      %4 = arith.cmpi slt, %3, %c1499 : i32
      %5 = arith.andi %2, %4 : i1
      %6 = arith.index_cast %x : index to i32
      %7 = arith.cmpi sgt, %6, %c0 : i32
      %8 = arith.andi %5, %7 : i1
      %9 = arith.index_cast %x : index to i32
      %10 = arith.cmpi slt, %9, %c1999 : i32
      %11 = arith.andi %8, %10 : i1
      scf.if %11 {
        %12 = affine.load %image[%y - 1, %x + 1] : memref<1500x2000xi8>
        %13 = arith.extui %12 : i8 to i32
        %14 = affine.load %image[%y, %x + 1] : memref<1500x2000xi8>
        %15 = arith.extui %14 : i8 to i32
        %16 = arith.muli %15, %c2 : i32
        %17 = arith.addi %13, %16 : i32
        %18 = affine.load %image[%y + 1, %x + 1] : memref<1500x2000xi8>
        %19 = arith.extui %18 : i8 to i32
        %20 = arith.addi %17, %19 : i32
        %21 = affine.load %image[%y - 1, %x - 1] : memref<1500x2000xi8>
        %22 = arith.extui %21 : i8 to i32
        %23 = arith.subi %20, %22 : i32
        %24 = affine.load %image[%y, %x - 1] : memref<1500x2000xi8>
        %25 = arith.extui %24 : i8 to i32
        %26 = arith.muli %25, %c2 : i32
        %27 = arith.subi %23, %26 : i32
        %28 = affine.load %image[%y + 1, %x - 1] : memref<1500x2000xi8>
        %29 = arith.extui %28 : i8 to i32
        %30 = arith.subi %27, %29 : i32
        %31 = affine.load %image[%y + 1, %x - 1] : memref<1500x2000xi8>
        %32 = arith.extui %31 : i8 to i32
        %33 = affine.load %image[%y + 1, %x] : memref<1500x2000xi8>
        %34 = arith.extui %33 : i8 to i32
        %35 = arith.muli %34, %c2 : i32
        %36 = arith.addi %32, %35 : i32
        %37 = affine.load %image[%y + 1, %x + 1] : memref<1500x2000xi8>
        %38 = arith.extui %37 : i8 to i32
        %39 = arith.addi %36, %38 : i32
        %40 = affine.load %image[%y - 1, %x - 1] : memref<1500x2000xi8>
        %41 = arith.extui %40 : i8 to i32
        %42 = arith.subi %39, %41 : i32
        %43 = affine.load %image[%y - 1, %x] : memref<1500x2000xi8>
        %44 = arith.extui %43 : i8 to i32
        %45 = arith.muli %44, %c2 : i32
        %46 = arith.subi %42, %45 : i32
        %47 = affine.load %image[%y - 1, %x + 1] : memref<1500x2000xi8>
        %48 = arith.extui %47 : i8 to i32
        %49 = arith.subi %46, %48 : i32
        %50 = math.absi %30 : i32
        %51 = math.absi %49 : i32
        %52 = arith.addi %50, %51 : i32
        %53 = arith.minsi %52, %c255 : i32
        %54 = arith.trunci %53 : i32 to i8
        affine.store %54, %edges[%y, %x] : memref<1500x2000xi8>
      } else {
        %55 = arith.trunci %c0 : i32 to i8
        affine.store %55, %edges[%y, %x] : memref<1500x2000xi8>
      }
    }
  }
  return
}
