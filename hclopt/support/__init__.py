"""What any program needs: messages, files and child processes. Nothing here knows MLIR."""
