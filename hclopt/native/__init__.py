"""All that depends on how MLIR's bindings were built: where they are, their C APIs, and what older ones lack."""
