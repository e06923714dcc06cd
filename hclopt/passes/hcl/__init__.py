"""The steps of lower-hcl. Each works alone, and in any order."""
