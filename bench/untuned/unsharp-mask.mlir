// DATA: 1080 1440 4665600xu8<256 4665600xu8
func.func @kernel(%h: i32, %w: i32, %A: memref<?xi8>, %O: memref<?xi8>) {
  %c1 = arith.constant 1 : index
  %c1_i32 = arith.constant 1 : i32
  %c0 = arith.constant 0 : index
  %c3 = arith.constant 3 : index
  %c3_i32 = arith.constant 3 : i32
  %c2_i32 = arith.constant 2 : i32
  %c8_i32 = arith.constant 8 : i32
  %c0_i32 = arith.constant 0 : i32
  %c255_i32 = arith.constant 255 : i32
  %0 = arith.subi %h, %c1_i32 overflow<nsw> : i32
  %1 = arith.index_cast %0 : i32 to index
  scf.for %y = %c1 to %1 step %c1 {
    %2 = arith.index_cast %y : index to i32
    %3 = arith.subi %w, %c1_i32 overflow<nsw> : i32
    %4 = arith.index_cast %3 : i32 to index
    scf.for %x = %c1 to %4 step %c1 {
      %5 = arith.index_cast %x : index to i32
      scf.for %c = %c0 to %c3 step %c1 {
        %6 = arith.index_cast %c : index to i32
        %7 = arith.subi %2, %c1_i32 overflow<nsw> : i32
        %8 = arith.muli %7, %w overflow<nsw> : i32
        %9 = arith.addi %8, %5 overflow<nsw> : i32
        %10 = arith.muli %9, %c3_i32 overflow<nsw> : i32
        %11 = arith.addi %10, %6 overflow<nsw> : i32
        %12 = arith.index_cast %11 : i32 to index
        %13 = memref.load %A[%12] : memref<?xi8>
        %14 = arith.addi %2, %c1_i32 overflow<nsw> : i32
        %15 = arith.muli %14, %w overflow<nsw> : i32
        %16 = arith.addi %15, %5 overflow<nsw> : i32
        %17 = arith.muli %16, %c3_i32 overflow<nsw> : i32
        %18 = arith.addi %17, %6 overflow<nsw> : i32
        %19 = arith.index_cast %18 : i32 to index
        %20 = memref.load %A[%19] : memref<?xi8>
        %21 = arith.extui %13 : i8 to i32
        %22 = arith.extui %20 : i8 to i32
        %23 = arith.addi %21, %22 overflow<nsw> : i32
        %24 = arith.muli %2, %w overflow<nsw> : i32
        %25 = arith.subi %5, %c1_i32 overflow<nsw> : i32
        %26 = arith.addi %24, %25 overflow<nsw> : i32
        %27 = arith.muli %26, %c3_i32 overflow<nsw> : i32
        %28 = arith.addi %27, %6 overflow<nsw> : i32
        %29 = arith.index_cast %28 : i32 to index
        %30 = memref.load %A[%29] : memref<?xi8>
        %31 = arith.extui %30 : i8 to i32
        %32 = arith.addi %23, %31 overflow<nsw> : i32
        %33 = arith.muli %2, %w overflow<nsw> : i32
        %34 = arith.addi %5, %c1_i32 overflow<nsw> : i32
        %35 = arith.addi %33, %34 overflow<nsw> : i32
        %36 = arith.muli %35, %c3_i32 overflow<nsw> : i32
        %37 = arith.addi %36, %6 overflow<nsw> : i32
        %38 = arith.index_cast %37 : i32 to index
        %39 = memref.load %A[%38] : memref<?xi8>
        %40 = arith.extui %39 : i8 to i32
        %41 = arith.addi %32, %40 overflow<nsw> : i32
        %42 = arith.addi %41, %c2_i32 overflow<nsw> : i32
        %43 = arith.shrsi %42, %c2_i32 : i32
        %44 = arith.muli %2, %w overflow<nsw> : i32
        %45 = arith.addi %44, %5 overflow<nsw> : i32
        %46 = arith.muli %45, %c3_i32 overflow<nsw> : i32
        %47 = arith.addi %46, %6 overflow<nsw> : i32
        %48 = arith.index_cast %47 : i32 to index
        %49 = memref.load %A[%48] : memref<?xi8>
        %50 = arith.extui %49 : i8 to i32
        %51 = arith.subi %50, %43 overflow<nsw> : i32
        %52 = math.absi %51 : i32
        %53 = arith.cmpi sgt, %52, %c8_i32 : i32
        %54 = scf.if %53 -> (i8) {
          %55 = arith.muli %2, %w overflow<nsw> : i32
          %56 = arith.addi %55, %5 overflow<nsw> : i32
          %57 = arith.muli %56, %c3_i32 overflow<nsw> : i32
          %58 = arith.addi %57, %6 overflow<nsw> : i32
          %59 = arith.index_cast %58 : i32 to index
          %60 = memref.load %A[%59] : memref<?xi8>
          %61 = arith.extui %60 : i8 to i32
          %62 = arith.addi %61, %51 overflow<nsw> : i32
          %63 = arith.cmpi sgt, %62, %c0_i32 : i32
          %64 = arith.select %63, %62, %c0_i32 : i32
          %65 = arith.cmpi slt, %64, %c255_i32 : i32
          %66 = arith.select %65, %64, %c255_i32 : i32
          %67 = arith.trunci %66 : i32 to i8
          scf.yield %67 : i8
        } else {
          %68 = arith.muli %2, %w overflow<nsw> : i32
          %69 = arith.addi %68, %5 overflow<nsw> : i32
          %70 = arith.muli %69, %c3_i32 overflow<nsw> : i32
          %71 = arith.addi %70, %6 overflow<nsw> : i32
          %72 = arith.index_cast %71 : i32 to index
          %73 = memref.load %A[%72] : memref<?xi8>
          scf.yield %73 : i8
        }
        %74 = arith.muli %2, %w overflow<nsw> : i32
        %75 = arith.addi %74, %5 overflow<nsw> : i32
        %76 = arith.muli %75, %c3_i32 overflow<nsw> : i32
        %77 = arith.addi %76, %6 overflow<nsw> : i32
        %78 = arith.index_cast %77 : i32 to index
        memref.store %54, %O[%78] : memref<?xi8>
      }
    }
  }
  return
}
