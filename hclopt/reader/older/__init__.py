"""Syntax of LLVM 13 to 21. Each rule checks for the old form, because files mix old with new."""
