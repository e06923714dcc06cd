"""What a design with streams needs while it runs, in the subset of Python that `coroutines.words` describes."""
