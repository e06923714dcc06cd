"""`--estimate`: what Vitis HLS would make of a design, without running it."""
