"""The steps of lower-llvm and bufferize that no upstream pass takes."""
