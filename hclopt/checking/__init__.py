"""Decides whether a pass has kept what each function does: by testing, by proof, or by compiling both versions."""
