"""Decides what is worth doing. Nothing else in the back end knows what anything costs."""
