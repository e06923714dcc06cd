"""Applies patterns that users write in Python: greedily, or as a conversion of ops and types."""
