"""A subset of Python, and its translation to the llvm dialect."""
