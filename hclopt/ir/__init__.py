"""Small typed helpers over MLIR's Python bindings. Whatever depends on the build of the bindings lives here."""
