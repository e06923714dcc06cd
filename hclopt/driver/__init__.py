"""Takes one input downwards: read it, run the passes, then emit or run the result."""
