"""Runs MLIR directly, from each op's documented meaning.

It shares no logic with the passes or the lowering, so that it can judge them. `machine.py` is the way in.
"""
