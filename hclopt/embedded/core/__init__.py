"""What streams and GPU kernels both need: a deterministic scheduler of coroutines, messages and the C library."""
