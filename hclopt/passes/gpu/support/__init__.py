"""What GPU kernels need in order to run on a CPU, in the subset of Python that `coroutines.words` describes."""
