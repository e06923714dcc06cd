"""Applies the schedule ops of hcl and allo. `primitives/` has one file for each op; the rest is what they share."""
