"""Turns the words of a command line into a request. Nothing here imports MLIR."""
