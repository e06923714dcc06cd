"""Compiles lowered IR to machine code, runs it, and moves values in and out."""
