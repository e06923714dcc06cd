"""The ways to write a boolean in a flag or a pass option, as LLVM reads them."""

TRUTH = {"true": True, "1": True, "false": False, "0": False}
