"""Code that runs inside the user's program, and the ways to put it there.

`core`, `streams` and `gpu` are written in the subset of Python that `language` translates, and never run in Python. A
pass calls them through `library`. The files of `mlir/` are added whole, by `linking`.

Stored IR holds the records' layouts, and symbols that are named after these files and functions. None may change.
"""
