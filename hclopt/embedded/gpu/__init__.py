"""What GPU kernels need in order to run on a CPU."""
