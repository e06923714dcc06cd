"""A cursor over MLIR text, and a rewriter that remembers where each piece came from."""
