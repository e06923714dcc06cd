// DATA: 60000 64 60016xu8<4 60000xu8 60000xu8
func.func @kernel(%n: i32, %window: i32, %T: memref<?xi8>, %L: memref<?xi8>, %D: memref<?xi8>) {
  %window_index = arith.index_cast %window : i32 to index
  %n_index = arith.index_cast %n : i32 to index
  %c0_i32 = arith.constant 0 : i32
  %c16_i32 = arith.constant 16 : i32
  %false = arith.constant false
  %c1_i32 = arith.constant 1 : i32
  affine.for %i = %window_index to %n_index {
    %0, %1 = affine.for %back = 1 to affine_map<()[window_index] -> (window_index + 1)>()[%window_index] iter_args(%best_2 = %c0_i32, %distance_3 = %c0_i32) -> (i32, i32) {
      %4 = scf.while (%k_5 = %c0_i32) : (i32) -> (i32) {
        %6 = arith.cmpi slt, %k_5, %c16_i32 : i32
        %7 = scf.if %6 -> (i1) {
          %8 = arith.index_cast %i : index to i32
          %9 = arith.addi %8, %k_5 overflow<nsw> : i32
          %10 = arith.index_cast %9 : i32 to index
          %11 = memref.load %T[%10] : memref<?xi8>
          %12 = arith.index_cast %i : index to i32
          %13 = arith.index_cast %back : index to i32
          %14 = arith.subi %12, %13 overflow<nsw> : i32
          %15 = arith.addi %14, %k_5 overflow<nsw> : i32
          %16 = arith.index_cast %15 : i32 to index
          %17 = memref.load %T[%16] : memref<?xi8>
          %18 = arith.extui %11 : i8 to i32
          %19 = arith.extui %17 : i8 to i32
          %20 = arith.cmpi eq, %18, %19 : i32
          scf.yield %20 : i1
        } else {
          scf.yield %false : i1
        }
        scf.condition(%7) %k_5 : i32
      } do {
      ^bb0(%k_21: i32):
        %22 = arith.addi %k_21, %c1_i32 overflow<nsw> : i32
        scf.yield %22 : i32
      }
      %23 = arith.cmpi sgt, %4, %best_2 : i32
      %24, %25 = scf.if %23 -> (i32, i32) {
        %26 = arith.index_cast %back : index to i32
        scf.yield %4, %26 : i32, i32
      } else {
        scf.yield %best_2, %distance_3 : i32, i32
      }
      affine.yield %24, %25 : i32, i32
    }
    %27 = arith.trunci %0 : i32 to i8
    affine.store %27, %L[%i] : memref<?xi8>
    %28 = arith.trunci %1 : i32 to i8
    affine.store %28, %D[%i] : memref<?xi8>
  }
  return
}
