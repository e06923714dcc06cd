"""A deterministic scheduler of coroutines, which passes compile into the program that they lower.

Its code is in `scheduler`, `stacks` and `messages`, in the subset of Python that `words` describes. That code never
runs in Python: `translation` turns it into the llvm dialect, and `library` links what a module calls into the module.
"""
