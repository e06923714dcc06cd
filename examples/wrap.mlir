// The slot of a ring of 256. MLIR 22's canonicalize drops both casts.
func.func @slot(%position: index) -> index {
  %byte = arith.index_castui %position : index to i8
  %slot = arith.index_castui %byte : i8 to index
  return %slot : index
}
