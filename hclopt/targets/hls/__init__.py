"""C++ for Vitis HLS. `target` is the way in, and `functions` writes the statements."""
