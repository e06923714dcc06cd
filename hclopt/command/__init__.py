"""From the words of a command line to a request. Nothing here imports MLIR."""
