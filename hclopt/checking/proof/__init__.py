"""`--prove`: the interpreter runs both versions of a function on symbols, and z3 looks for an input that parts them."""
