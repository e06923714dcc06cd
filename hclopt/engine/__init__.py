"""Turns pipeline text into a tree of passes, and runs it."""
