"""The back end of the loop optimiser and of the graph compiler.

Each makes a `tree`. `plan` picks decisions, which `transforms` check and apply, and `emit` writes the result as MLIR.
"""
