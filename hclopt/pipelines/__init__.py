"""The pipeline tree, its text form, the registry, the executor, and one file for each named pipeline."""
